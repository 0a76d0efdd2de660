# Face recognition: finds faces with YuNet, and names each by the most similar face in a gallery.
#
#   yunet           onnx/yunet_n_dynamic.onnx of the repository ShiqiYu/libfacedetection.train, or any other YuNet
#   face_embedder   face-reidentification-retail-0095.xml, with its .bin, of Intel's Open Model Zoo
#
# recognize_faces(frame, gallery, names) gives a region for each face. A known face has its name as the label, and the
# cosine similarity as the score. A face that is less similar than `score` to all has neither.
#
# To make the gallery, put pictures of one face each in a folder. Give a file the step
#
#   vector: {op: face_vector, in: frame}
#
# as its output, and run `skerry run enrol.yaml people/ --save vector=gallery.npy`. The array has a row for each
# picture, in the order of the files' names, and a row matches nobody if its picture has no face. Then name them:
#
#   gallery: {op: constant, file: gallery.npy}
#   faces: {op: recognize_faces, in: [frame, gallery], names: [Ada, Ada, Grace]}
#
# For ArcFace or SFace, give both functions their template:
#
#   size: 112
#   template: [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
#
# and give face_embedder `input: {color: rgb, mean: 127.5, std: 127.5}` for ArcFace, or `input: {color: rgb}` for SFace.
# With another detector of five points, such as scrfd, use face_vectors(frame, faces) and match_gallery.
skerry: 1

models:
  yunet: {input: {color: bgr, size: 640, fit: letterbox, anchor: top_left}}
  face_embedder: {input: {color: bgr, warp: true}}

functions:
  recognize_faces:
    in: [frame, gallery]
    params:
      names: null
      score: 0.4
      size: &size 1
      template: &template [[0.3156, 0.4616], [0.6826, 0.4616], [0.5003, 0.6405], [0.3495, 0.8247], [0.6534, 0.8247]]
    steps:
      faces: {op: detect, in: frame, model: yunet, decoder: yunet, score: 0.5}
      vectors: {op: face_vectors, in: [frame, faces], template: template, size: size}
      best: {op: match_gallery, in: vectors, gallery: gallery, names: names, score: score}
      named: {op: set_fields, in: faces, class: best, score: best}
    out: named

  face_vector:
    in: [frame]
    params: {size: *size, template: *template}
    steps:
      faces: {op: detect, in: frame, model: yunet, decoder: yunet, score: 0.5, limit: 1}
      vectors: {op: face_vectors, in: [frame, faces], template: template, size: size}
      vector: {op: pick, in: vectors}
    out: vector

  face_vectors:
    in: [frame, faces]
    params: {size: *size, template: *template}
    steps:
      aligned: {op: align_to_template, in: faces, points: template, size: size}
      vectors: {expr: "reshape(infer_each(frame, regions=aligned, model=face_embedder), shape=[-1])"}
    out: vectors
