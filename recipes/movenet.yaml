# MoveNet SinglePose: COCO's 17 points on the one person in a picture.
#
# Bring a Lightning or Thunder model as `movenet_model`, such as movenet_single_pose_lightning_ptq.tflite from the
# repository google-coral/test_data. It gives 1x1x17x3.
#
# movenet(frame) gives one region, round the points whose scores reach `score`, or is skipped if those span no area. It
# has all 17 points with their scores, and their mean as its own score.
skerry: 1

models:
  movenet_model: {input: {color: rgb, fit: letterbox}}

functions:
  movenet:
    in: [frame]
    params: {score: 0.2}
    steps:
      raw: {op: infer, in: frame, model: movenet_model}
      points: {expr: "to_points(raw, values=3, order='yx', units='fraction', third='score')"}
      mean: {expr: "reduce_mean(raw[0, 0, :, 2], axis=0)"}
      person: {expr: "enclose(set_fields(points, score=mean), score=score)"}
    out: person
