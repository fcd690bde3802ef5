"""Limits on input. Each is checked before the input is loaded."""

MAX_PIXEL_COUNT = 250_000_000
MAX_PAGE_COUNT = 5_000
MAX_LABEL_FILE_BYTES = 250_000_000
MAX_FILE_BYTES = 2_000_000_000
MAX_REGION_COUNT = 20_000  # in one image's label file
MAX_ZIP_MEMBER_COUNT = 500_000
MAX_UNPACKED_BYTES = 50_000_000_000
MAX_COMPRESSION_RATIO = 200
COMPRESSION_CHECK_MIN_BYTES = 1_000_000_000  # a zip that unpacks to less may have any compression ratio
