# What the feed readers link: each codec's own library, and a streaming JSON parser. bzip2 has no pkg-config file.

LIBRARIES += zlib liblzma libzstd yajl
BUILD_PACKAGES += zlib1g-dev liblzma-dev libzstd-dev libbz2-dev libyajl-dev
LIBS += -lbz2
TEST_PACKAGES += openssl
