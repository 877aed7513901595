/* Arithmetic over a task's sizes, such as "(m + 15) / 16" or "2*m*n*k". Integers are 64 bits wide and divide
 * as in C. It has + - * / % << >>, comparisons, && ||, parentheses, min, max and ceil_div. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *name;
    int64_t value;
} Binding;

/* Fails on bad syntax, an unknown name, overflow, division by zero and deep nesting. */
bool expression_evaluate(Text expression, const Binding *bindings, size_t binding_count, int64_t *value,
                         Error *error);
