// widening.h: the type that a column takes when tables that differ are merged into one.
#pragma once

#include "vector/type.h"

Type type_widen(Type a, Type b); // It allows NULL if either does.
