// kernel_loop.h: the loop that family.h puts around a kernel. It supplies only the C types and the
// walk over the rows; the evaluator has already taken out those with a NULL argument.
#pragma once

#include "expr/function.h"

// An argument, copied out of its vector so that the compiler can keep it in registers.
typedef struct {
    const Vector *vector;
    const void *values;
    size_t row_mask; // 0 for a constant, whose row 0 stands for all.
} Operand;

// Past the last argument the result stands in, and is never read.
static inline Operand call_operand(const Call *call, size_t index) {
    const Vector *vector = index < call->arg_count ? &call->args[index] : call->out;
    return (Operand){vector, vector->values, vector->constant ? 0 : SIZE_MAX};
}

// NOLINTBEGIN(bugprone-macro-parentheses): types and lists of arguments cannot stand in them.
#define OPERAND_ROW(index) (row & operands[index].row_mask)
#define READ_PLAIN(CType, index) ((const CType *)operands[index].values)[OPERAND_ROW(index)],
#define READ_WITH(getter, index) getter(operands[index].vector, OPERAND_ROW(index)),
#define READ_VALUE(index) (Value){operands[index].vector, OPERAND_ROW(index)},

#define READ_None(index)
#define READ_Bool(index) READ_PLAIN(bool, index)
#define READ_Int(index) READ_PLAIN(int32_t, index)
#define READ_Bigint(index) READ_PLAIN(int64_t, index)
#define READ_Float(index) READ_PLAIN(float, index)
#define READ_Double(index) READ_PLAIN(double, index)
#define READ_Text(index) READ_PLAIN(Str, index)
#define READ_Bytes(index) READ_PLAIN(Str, index)
#define READ_Date(index) READ_PLAIN(int32_t, index)
#define READ_Time(index) READ_PLAIN(int64_t, index)
#define READ_Months(index) READ_PLAIN(int32_t, index)
#define READ_Millis(index) READ_PLAIN(int64_t, index)
#define READ_Symbol(index) READ_PLAIN(Str, index)
#define READ_Decimal(index) READ_WITH(vector_get_integer, index)
#define READ_Timestamp(index) READ_WITH(vector_get_timestamp, index)
#define READ_Instant(index) READ_WITH(vector_get_timestamp, index)
#define READ_WallClock(index) READ_WITH(vector_get_timestamp, index)
#define READ_Number(index) READ_VALUE(index)
#define READ_Any(index) READ_VALUE(index)
#define READ_Array(index) READ_VALUE(index)
#define READ_Map(index) READ_VALUE(index)
#define READ_More(index) (Rest){index, call->arg_count},

#define STORE_PLAIN(CType, kernel, ...) TRY(kernel(call, __VA_ARGS__ &((CType *)results)[row]))
#define STORE_SLOT(kernel, ...) TRY(kernel(call, __VA_ARGS__(Slot){call->out, row}))
#define STORE_WITH(CType, setter, kernel, ...) \
    CType result = {0};                        \
    TRY(kernel(call, __VA_ARGS__ &result));    \
    setter(call->out, row, result)

#define STORE_Bool(...) STORE_PLAIN(bool, __VA_ARGS__)
#define STORE_Int(...) STORE_PLAIN(int32_t, __VA_ARGS__)
#define STORE_Bigint(...) STORE_PLAIN(int64_t, __VA_ARGS__)
#define STORE_Float(...) STORE_PLAIN(float, __VA_ARGS__)
#define STORE_Double(...) STORE_PLAIN(double, __VA_ARGS__)
#define STORE_Text(...) STORE_PLAIN(Str, __VA_ARGS__)
#define STORE_Bytes(...) STORE_PLAIN(Str, __VA_ARGS__)
#define STORE_Date(...) STORE_PLAIN(int32_t, __VA_ARGS__)
#define STORE_Time(...) STORE_PLAIN(int64_t, __VA_ARGS__)
#define STORE_Months(...) STORE_PLAIN(int32_t, __VA_ARGS__)
#define STORE_Millis(...) STORE_PLAIN(int64_t, __VA_ARGS__)
#define STORE_Decimal(...) STORE_WITH(Int128, vector_set_integer, __VA_ARGS__)
#define STORE_Timestamp(...) STORE_WITH(Timestamp, vector_set_timestamp, __VA_ARGS__)
#define STORE_Instant(...) STORE_WITH(Timestamp, vector_set_timestamp, __VA_ARGS__)
#define STORE_Number(...) STORE_SLOT(__VA_ARGS__)
#define STORE_Any(...) STORE_SLOT(__VA_ARGS__)
#define STORE_Array(...) STORE_SLOT(__VA_ARGS__)
#define STORE_Map(...) STORE_SLOT(__VA_ARGS__)

// Not a kind: for a loop that a bind step chooses, knowing that a value is held in 128 bits.
#define READ_Wide(index) READ_PLAIN(Int128, index)
#define STORE_Wide(...) STORE_PLAIN(Int128, __VA_ARGS__)

#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b
#define UNWRAP(...) __VA_ARGS__

// Both pad a list of kinds to FUNCTION_MAX_KINDS.
#define KINDS(...) SIX_KINDS(__VA_ARGS__, None, None, None, None, None, )
#define SIX_KINDS(a, b, c, d, e, f, ...) KIND_##a, KIND_##b, KIND_##c, KIND_##d, KIND_##e, KIND_##f
#define READS(...) SIX_READS(__VA_ARGS__, None, None, None, None, None, )
#define SIX_READS(a, b, c, d, e, f, ...) \
    READ_##a(0) READ_##b(1) READ_##c(2) READ_##d(3) READ_##e(4) READ_##f(5)

#define KERNEL_LOOP(loop, kernel, Result, ...)                                   \
    static bool loop(Call *call) {                                               \
        __attribute__((unused)) const Operand operands[FUNCTION_MAX_KINDS] = {   \
            call_operand(call, 0), call_operand(call, 1), call_operand(call, 2), \
            call_operand(call, 3), call_operand(call, 4), call_operand(call, 5), \
        };                                                                       \
        __attribute__((unused)) void *results = call->out->values;               \
        const Selection rows = call->rows;                                       \
        for (size_t position = 0; position < rows.count; position++) {           \
            size_t row = selection_row(rows, position);                          \
            call->row = row;                                                     \
            STORE_##Result(kernel, READS(__VA_ARGS__));                          \
        }                                                                        \
        return true;                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)
