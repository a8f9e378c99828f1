// Coordinates are 64-bit numbers with 32 bits of fraction. These match core/ops/engine/warp.h.

#define NOWHERE LONG_MIN
#define FARTHEST_FIELD (1L << 61)
