// A large window on a GPU, by radix selection that counts 32 keys with each instruction.
//
// A column is the WINDOW_Z by WINDOW_Y keys at one x, and a window is WINDOW_X columns side by side. For one byte
// of the keys at a time, each work-item puts its own column into local memory as eight planes of bits. It then
// fixes eight bits of its answer, and keeps a mask of the keys in its window that still agree with them.
// A group runs on across the ends of rows, so that narrow stacks fill it too.

#include "rank/keys.cl"

#define COLUMN_KEYS (WINDOW_Z * WINDOW_Y)
#define WORDS ((COLUMN_KEYS + 31) / 32)
#define SPAN (GROUP_X - WINDOW_X + 1)

// A large window's plane is read twice, because it does not fit the registers beside the mask.
#if WORDS * WINDOW_X > 64
typedef volatile uint plane_word_t;
#else
typedef uint plane_word_t;
#endif

// Afterwards words[k] holds bit k of each of the 32 bytes.
INLINE void transpose_bits(uint* words) {
    UNROLL for (int stage = 0; stage < 3; ++stage) {
        const int gap = 1 << stage;
        const uint low = stage == 0 ? 0x55555555U : stage == 1 ? 0x33333333U : 0x0F0F0F0FU;
        UNROLL for (int i = 0; i < 8; ++i) {
            if ((i & gap) == 0) {
                const uint first = words[i];
                const uint second = words[i + gap];
                words[i] = bitselect(second << gap, first, low);
                words[i + gap] = bitselect(second, first >> gap, low);
            }
        }
    }
}

// The last word is filled up with the greatest byte, which changes no rank.
INLINE void store_column(__local uint* planes, __global const uchar* bytes, long toNextRow, long toNextPlane) {
    UNROLL for (int word = 0; word < WORDS; ++word) {
        uint words[8] = {0};
        UNROLL for (int i = 0; i < 32; ++i) {
            const int key = 32 * word + i;
            words[i / 4] += (uint)(key < COLUMN_KEYS ? *bytes : UCHAR_MAX) << (i % 4 * 8);
            bytes += (key + 1) % WINDOW_Y == 0 ? toNextPlane : toNextRow;
        }
        transpose_bits(words);
        UNROLL for (int bit = 0; bit < 8; ++bit) {
            planes[(bit * WORDS + word) * GROUP_X] = words[bit];
        }
    }
}

KERNEL rank_by_bit_planes(int4 origin, __global const stored_key_t* restrict keys, int4 keySize,
                          __global out_t* restrict out, int4 size, int4 window, int4 spread, int rank,
                          __global int* clipFlag) {
    __local uint planes[8 * WORDS * GROUP_X];
    const int member = get_local_id(0);
    const uint place = (uint)(origin.x / GROUP_X + get_group_id(0)) * SPAN + member;
    keys += row_offset(keySize, ITEM_Z, 0) + min(place, (uint)(size.y * keySize.x - 1));
    const long toNextRow = keySize.x * (long)sizeof(stored_key_t);
    const long toNextPlane = toNextRow * (keySize.y - WINDOW_Y + 1);

    uint agreeing[WORDS][WINDOW_X];
    UNROLL for (int i = 0; i < WORDS * WINDOW_X; ++i) {
        agreeing[i / WINDOW_X][i % WINDOW_X] = UINT_MAX;
    }
    key_t answer = 0;
    _Pragma("unroll 1") for (int byte = sizeof(stored_key_t) - 1; byte >= 0; --byte) {
        store_column(planes + member, (__global const uchar*)keys + byte, toNextRow, toNextPlane);
        barrier(CLK_LOCAL_MEM_FENCE);
        _Pragma("unroll 1") for (int bit = 7; bit >= 0; --bit) {
            __local const plane_word_t* plane = planes + bit * WORDS * GROUP_X + min(member, SPAN - 1);
            int zeros = 0;
            UNROLL for (int word = 0; word < WORDS; ++word) {
                UNROLL for (int dx = 0; dx < WINDOW_X; ++dx) {
                    zeros += popcount(agreeing[word][dx] & ~plane[word * GROUP_X + dx]);
                }
            }
            const bool isOne = rank >= zeros;
            rank -= isOne ? zeros : 0;
            answer = 2 * answer + isOne;
            const uint flip = isOne ? 0 : UINT_MAX;
            UNROLL for (int word = 0; word < WORDS; ++word) {
                UNROLL for (int dx = 0; dx < WINDOW_X; ++dx) {
                    agreeing[word][dx] &= plane[word * GROUP_X + dx] ^ flip;
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    const int y = place / keySize.x;
    const int x = place % keySize.x;
    if (member < SPAN && x < size.x && y < size.y) {
        int clipped = 0;
        write_ranked(answer, keys + row_offset(keySize, WINDOW_Z / 2, WINDOW_Y / 2) + WINDOW_X / 2,
                     out + row_offset(size, ITEM_Z, y) + x, 1, &clipped);
        report_clipping(clipFlag, clipped);
    }
}
