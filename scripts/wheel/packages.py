"""All that the portable wheel and archive are built from.

C libraries come ready-made from conda-forge, which builds them for old systems. Those in C++ would need a new libstdc++
there, and some have unwanted dependencies, so they are built from Debian's sources, with Debian's security fixes.

A licence is an SPDX expression. Where a library offers a choice, it is the one that Skerry takes it under.
"""

from dataclasses import dataclass
from typing import Literal

DEBIAN_SUITE = "trixie"
PYTHONS = ("3.11", "3.12")
TOOLS = ("gxx_impl_linux-64=12.4", "sysroot_linux-64=2.28", "nasm", "patchelf=0.19")
# The newest that manylinux_2_28 allows.
OLD_RUNTIME = ("libstdcxx-ng=7.5", "libgcc-ng=7.5")


@dataclass(frozen=True)
class Binary:
    """A package of conda-forge. `headers` names the one that has them, if that is another."""

    name: str
    version: str
    licence: str
    headers: str = ""
    # Its code is compiled into other libraries.
    static: bool = False


@dataclass(frozen=True)
class Source:
    """A source package of Debian."""

    name: str
    licence: str
    system: Literal["cmake", "ffmpeg"]
    options: str
    static: bool = False


BINARIES = (
    Binary("bzip2", "1.0", "bzip2-1.0.6"),
    Binary("cli11", "2.5", "BSD-3-Clause", static=True),
    Binary("ffnvcodec-headers", "12.2", "MIT", static=True),
    Binary("flatbuffers", "25.2", "Apache-2.0", static=True),
    Binary("fontconfig", "2.18", "MIT"),
    Binary("fribidi", "1.0", "LGPL-2.1-or-later"),
    Binary("giflib", "5.2", "MIT"),
    Binary("gmp", "6.3", "LGPL-3.0-or-later"),
    Binary("gnutls", "3.8", "LGPL-2.1-or-later"),
    Binary("graphite2", "1.3", "LGPL-2.1-or-later"),
    Binary("lcms2", "2.19", "MIT"),
    Binary("libbrotlicommon", "1.2", "MIT"),
    Binary("libbrotlidec", "1.2", "MIT"),
    Binary("libbrotlienc", "1.2", "MIT", headers="brotli"),
    Binary("libdav1d7", "1.5", "BSD-2-Clause", headers="dav1d-dev"),
    Binary("libdeflate", "1.25", "MIT"),
    Binary("libexif", "0.6", "LGPL-2.1-or-later"),
    Binary("libexpat", "2.8", "MIT", headers="expat"),
    Binary("libffi", "3.7", "MIT"),
    Binary("libfreetype6", "2.14", "FTL", headers="freetype"),
    Binary("libglib", "2.90", "LGPL-2.1-or-later"),
    Binary("libharfbuzz", "14.6", "MIT", headers="libharfbuzz-devel"),
    Binary("libiconv", "1.18", "LGPL-2.1-or-later"),
    Binary("libidn2", "2.3", "LGPL-3.0-or-later"),
    Binary("libjpeg-turbo", "3.2", "IJG AND BSD-3-Clause AND Zlib"),
    Binary("liblzma", "5.8", "0BSD", headers="liblzma-devel"),
    Binary("libmicrohttpd", "1.0", "LGPL-2.1-or-later"),
    Binary("libnghttp2", "1.68", "MIT"),
    Binary("libopus", "1.6", "BSD-3-Clause"),
    Binary("libpng", "1.6", "libpng-2.0"),
    Binary("libtasn1", "4.21", "LGPL-2.1-or-later"),
    Binary("libtiff", "4.7", "libtiff"),
    Binary("libunistring", "0.9", "LGPL-3.0-or-later"),
    Binary("libuuid", "2.42", "BSD-3-Clause"),
    Binary("libvpx", "1.17", "BSD-3-Clause"),
    Binary("libwebp-base", "1.6", "BSD-3-Clause"),
    Binary("libzlib", "1.3", "Zlib", headers="zlib"),
    Binary("mosquitto", "2.0", "EPL-2.0"),
    Binary("nettle", "3.10", "LGPL-3.0-or-later"),
    Binary("nlohmann_json", "3.12", "MIT", static=True),
    Binary("opencl-headers", "2025.06", "Apache-2.0", static=True),
    Binary("openh264", "2.6", "BSD-2-Clause"),
    Binary("openjpeg", "2.5", "BSD-2-Clause"),
    Binary("openssl", "3.6", "Apache-2.0"),
    Binary("p11-kit", "0.26", "BSD-3-Clause"),
    Binary("pcre2", "10.47", "BSD-3-Clause"),
    Binary("xxhash", "0.8", "BSD-2-Clause", static=True),
    Binary("yaml", "0.2", "MIT"),
    Binary("zstd", "1.5", "BSD-3-Clause"),
)

# Texts that the packages leave out, by a part of a licence's or a package's name. Every Debian has these files.
MISSING_TEXTS = {
    "LGPL-2.1": ("/usr/share/common-licenses/LGPL-2.1",),
    "LGPL-3.0": ("/usr/share/common-licenses/LGPL-3", "/usr/share/common-licenses/GPL-3"),
    "pcre2": ("/usr/share/doc/libpcre2-8-0/copyright",),
}

# Python packages of the build, some of whose code ends up in Skerry.
COMPILED_IN = {"halide": "MIT", "nanobind": "BSD-3-Clause"}

# Each comes after those that it needs.
SOURCES = (
    Source("fmtlib", "MIT", "cmake", "FMT_TEST=OFF FMT_DOC=OFF", static=True),
    Source("protozero", "BSD-2-Clause", "cmake", "", static=True),
    Source("pugixml", "MIT", "cmake", ""),
    Source("lerc", "Apache-2.0", "cmake", ""),
    Source(
        "libzip",
        "BSD-3-Clause",
        "cmake",
        """BUILD_TOOLS=OFF BUILD_REGRESS=OFF BUILD_OSSFUZZ=OFF BUILD_EXAMPLES=OFF BUILD_DOC=OFF
        ENABLE_OPENSSL=OFF ENABLE_GNUTLS=OFF ENABLE_ZSTD=OFF""",
    ),
    Source(
        "libxml2",
        "MIT",
        "cmake",
        """LIBXML2_WITH_PYTHON=OFF LIBXML2_WITH_PROGRAMS=OFF LIBXML2_WITH_TESTS=OFF LIBXML2_WITH_ICONV=OFF
        LIBXML2_WITH_HTTP=OFF LIBXML2_WITH_FTP=OFF LIBXML2_WITH_LZMA=OFF LIBXML2_WITH_SCHEMAS=OFF
        LIBXML2_WITH_SCHEMATRON=OFF LIBXML2_WITH_HTML=OFF LIBXML2_WITH_CATALOG=OFF LIBXML2_WITH_DEBUG=OFF""",
    ),
    Source(
        "curl",
        "curl",
        "cmake",
        """CURL_USE_GNUTLS=ON CURL_USE_OPENSSL=OFF HTTP_ONLY=ON CURL_USE_LIBPSL=OFF CURL_USE_LIBSSH2=OFF CURL_BROTLI=OFF
        CURL_ZSTD=OFF CURL_CA_BUNDLE=none CURL_CA_PATH=none BUILD_CURL_EXE=OFF BUILD_EXAMPLES=OFF BUILD_LIBCURL_DOCS=OFF
        BUILD_MISC_DOCS=OFF ENABLE_CURL_MANUAL=OFF CMAKE_UNITY_BUILD=ON""",
    ),
    Source("srt", "MPL-2.0", "cmake", "USE_ENCLIB=gnutls ENABLE_APPS=OFF ENABLE_STATIC=OFF"),
    Source("libde265", "LGPL-3.0-or-later", "cmake", "ENABLE_DECODER=OFF ENABLE_SDL=OFF"),
    Source(
        "libheif",
        "LGPL-3.0-or-later",
        "cmake",
        """WITH_LIBDE265=ON WITH_DAV1D=ON WITH_DAV1D_PLUGIN=OFF WITH_X265=OFF WITH_X264=OFF WITH_AOM_DECODER=OFF
        WITH_AOM_ENCODER=OFF WITH_OpenH264_DECODER=OFF ENABLE_PLUGIN_LOADING=OFF WITH_EXAMPLES=OFF WITH_GDK_PIXBUF=OFF
        BUILD_DOCUMENTATION=OFF""",
    ),
    Source("libyuv", "BSD-3-Clause", "cmake", "CMAKE_DISABLE_FIND_PACKAGE_JPEG=ON"),
    Source("libavif", "BSD-2-Clause", "cmake", "AVIF_CODEC_DAV1D=SYSTEM AVIF_LIBYUV=SYSTEM"),
    Source(
        "highway",
        "BSD-3-Clause",
        "cmake",
        "HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF HWY_ENABLE_TESTS=OFF",
        static=True,
    ),
    Source(
        "jpeg-xl",
        "BSD-3-Clause",
        "cmake",
        """JPEGXL_FORCE_SYSTEM_HWY=ON JPEGXL_FORCE_SYSTEM_BROTLI=ON JPEGXL_FORCE_SYSTEM_LCMS2=ON JPEGXL_ENABLE_SKCMS=OFF
        JPEGXL_ENABLE_TOOLS=OFF JPEGXL_ENABLE_JPEGLI=OFF JPEGXL_ENABLE_SJPEG=OFF JPEGXL_ENABLE_BENCHMARK=OFF
        JPEGXL_ENABLE_EXAMPLES=OFF JPEGXL_ENABLE_JNI=OFF JPEGXL_ENABLE_MANPAGES=OFF JPEGXL_ENABLE_DOXYGEN=OFF
        JPEGXL_ENABLE_OPENEXR=OFF JPEGXL_BUNDLE_LIBPNG=OFF""",
    ),
    # Every decoder, container and protocol of its own, and only the encoders and filters that Skerry uses. It has
    # GnuTLS since with OpenSSL it checks no host name.
    Source(
        "ffmpeg",
        "LGPL-2.1-or-later",
        "ffmpeg",
        """--disable-autodetect --disable-programs --disable-doc --disable-debug --disable-static --enable-shared
        --disable-encoders --enable-encoder=aac,libopenh264,libopus,libvpx_vp9
        --disable-filters --enable-filter=bwdif,scale --disable-devices --enable-indev=v4l2
        --enable-bzlib --enable-lzma --enable-zlib --enable-gnutls --enable-libsrt --enable-libxml2
        --enable-libdav1d --enable-libjxl --enable-libopenh264 --enable-libopus --enable-libvpx
        --disable-decoder=libopenh264 --enable-ffnvcodec --enable-nvdec""",
    ),
    # Static, so that its symbols cannot meet those of a program's own OpenCV. No optional part is built.
    Source(
        "opencv",
        "Apache-2.0",
        "cmake",
        """BUILD_LIST=core,imgproc,video CPU_DISPATCH=SSE4_1;AVX2 OPENCV_GENERATE_SETUPVARS=OFF BUILD_TESTS=OFF
        BUILD_PERF_TESTS=OFF BUILD_opencv_apps=OFF BUILD_JAVA=OFF BUILD_ZLIB=OFF CV_TRACE=OFF
        PARALLEL_ENABLE_PLUGINS=OFF WITH_ADE=OFF
        WITH_EIGEN=OFF WITH_FFMPEG=OFF WITH_FLATBUFFERS=OFF WITH_GSTREAMER=OFF WITH_GTK=OFF WITH_IPP=OFF
        WITH_ITT=OFF WITH_JASPER=OFF WITH_JPEG=OFF WITH_LAPACK=OFF WITH_OPENCL=OFF WITH_OPENEXR=OFF WITH_OPENJPEG=OFF
        WITH_PNG=OFF WITH_PROTOBUF=OFF WITH_TIFF=OFF WITH_VA=OFF WITH_VA_INTEL=OFF WITH_VTK=OFF WITH_WEBP=OFF""",
        static=True,
    ),
)
