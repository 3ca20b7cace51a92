#include "formats/marks.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

static bool mark_portable(const char *text, size_t count, MarkedBytes marked, uint64_t *words) {
    bool is_marked[256] = {0};
    for (size_t i = 0; i < MARKED_BYTES; i++)
        is_marked[(unsigned char)marked.bytes[i]] = true;
    unsigned seen = 0;
    for (size_t word = 0; word < count; word++, text += MARKS_STRIDE) {
        words[word] = 0;
        for (size_t i = 0; i < MARKS_STRIDE; i++) {
            seen |= (unsigned char)text[i];
            words[word] |= (uint64_t)is_marked[(unsigned char)text[i]] << i;
        }
    }
    return seen < 0x80;
}

// The same comparison at each width, in the compiler's vector notation.
#define MATCHES(bytes, marked)                                         \
    (((bytes) == (marked).bytes[0]) | ((bytes) == (marked).bytes[1]) | \
     ((bytes) == (marked).bytes[2]) | ((bytes) == (marked).bytes[3]) | \
     ((bytes) == (marked).bytes[4]))

typedef char Bytes16 __attribute__((vector_size(16)));

#if defined(__x86_64__)

typedef char Bytes32 __attribute__((vector_size(32)));

static bool mark_sse2(const char *text, size_t count, MarkedBytes marked, uint64_t *words) {
    Bytes16 seen = {0};
    for (size_t word = 0; word < count; word++) {
        uint64_t bits = 0;
        for (size_t shift = 0; shift < MARKS_STRIDE; shift += sizeof seen, text += sizeof seen) {
            Bytes16 bytes = (Bytes16)_mm_loadu_si128((const __m128i *)text);
            seen |= bytes;
            bits |= (uint64_t)_mm_movemask_epi8((__m128i)MATCHES(bytes, marked)) << shift;
        }
        words[word] = bits;
    }
    return _mm_movemask_epi8((__m128i)seen) == 0;
}

__attribute__((target("avx2"))) static bool mark_avx2(const char *text, size_t count,
                                                      MarkedBytes marked, uint64_t *words) {
    Bytes32 seen = {0};
    for (size_t word = 0; word < count; word++, text += MARKS_STRIDE) {
        Bytes32 bytes = (Bytes32)_mm256_loadu_si256((const __m256i *)text);
        uint64_t low = (uint32_t)_mm256_movemask_epi8((__m256i)MATCHES(bytes, marked));
        seen |= bytes;
        bytes = (Bytes32)_mm256_loadu_si256((const __m256i *)text + 1);
        uint64_t high = (uint32_t)_mm256_movemask_epi8((__m256i)MATCHES(bytes, marked));
        seen |= bytes;
        words[word] = high << 32 | low;
    }
    return _mm256_movemask_epi8((__m256i)seen) == 0;
}

const MarksKernel *marks_kernels(void) {
    static const MarksKernel kernels[] = {mark_avx2, mark_sse2, mark_portable, NULL};
    return __builtin_cpu_supports("avx2") ? kernels : kernels + 1;
}

#elif defined(__aarch64__)

// NEON cannot gather a bit from each byte, so each gets a weight and neighbours are summed.
static bool mark_neon(const char *text, size_t count, MarkedBytes marked, uint64_t *words) {
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    Bytes16 seen = {0};
    for (size_t word = 0; word < count; word++) {
        uint8x16_t parts[4];
        for (size_t part = 0; part < COUNT_OF(parts); part++, text += sizeof seen) {
            Bytes16 bytes = (Bytes16)vld1q_u8((const uint8_t *)text);
            seen |= bytes;
            parts[part] = vandq_u8((uint8x16_t)MATCHES(bytes, marked), weights);
        }
        uint8x16_t sums = vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
        words[word] = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
    }
    return vmaxvq_u8((uint8x16_t)seen) < 0x80;
}

const MarksKernel *marks_kernels(void) {
    static const MarksKernel kernels[] = {mark_neon, mark_portable, NULL};
    return kernels;
}

#else

const MarksKernel *marks_kernels(void) {
    static const MarksKernel kernels[] = {mark_portable, NULL};
    return kernels;
}

#endif

const uint64_t *marks_find(Arena *arena, Str text, MarkedBytes marked, bool *ascii) {
    size_t count = text.len / MARKS_STRIDE + 1;
    // Two words more, since marks_next looks ahead, and one for alignment.
    char *room = arena_bytes(arena, (count + 3) * sizeof(uint64_t));
    uint64_t *words = (uint64_t *)(room + (-(uintptr_t)room & (sizeof(uint64_t) - 1)));
    *ascii = marks_kernels()[0](text.data, count, marked, words);
    words[count] = 0;
    words[count + 1] = 0;
    return words;
}

static inline __attribute__((always_inline)) void list_marks(const uint64_t *marks, size_t count,
                                                             Buffer *out) {
    enum { WORDS_AT_A_TIME = 64, UNROLLED = 4 };
    const uint64_t top = UINT64_C(1) << 63;
    for (size_t word = 0; word < count;) {
        size_t room = (WORDS_AT_A_TIME * MARKS_STRIDE + UNROLLED) * sizeof(uint32_t);
        uint32_t *to = (uint32_t *)buffer_reserve(out, room);
        for (size_t end = MIN(word + WORDS_AT_A_TIME, count); word < end; word++) {
            uint64_t bits = marks[word];
            uint32_t *slot = to;
            to += __builtin_popcountll(bits);
            // Several at a time, needed or not, since their number cannot be predicted.
            do {
                for (int i = 0; i < UNROLLED; i++, bits &= bits - 1)
                    *slot++ = (uint32_t)(word * MARKS_STRIDE + __builtin_ctzll(bits | top));
            } while (bits);
        }
        out->len = (size_t)((char *)to - out->data);
    }
}

#if defined(__x86_64__)
__attribute__((target("bmi,popcnt"))) static void list_marks_bmi(const uint64_t *marks,
                                                                 size_t count, Buffer *out) {
    list_marks(marks, count, out);
}
#endif

void marks_list(const uint64_t *marks, size_t text_len, Buffer *out) {
    size_t count = text_len / MARKS_STRIDE + 1;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("bmi") && __builtin_cpu_supports("popcnt")) {
        list_marks_bmi(marks, count, out);
        return;
    }
#endif
    list_marks(marks, count, out);
}
