# Compressed feeds are read through each codec's own library. bzip2 has no pkg-config file.

LIBRARIES += zlib liblzma libzstd
BUILD_PACKAGES += zlib1g-dev liblzma-dev libzstd-dev libbz2-dev
LIBS += -lbz2
