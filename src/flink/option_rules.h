// option_rules.h: what becomes of each option of our connectors in Apache Flink's. An option that
// has no rule, and has an effect here, has no equal there.
#pragma once

#include "base/option.h"

typedef enum {
    RULE_KEEP,
    RULE_RENAME, // To `argument`.
    RULE_MILLIS, // The same, for a number of milliseconds that becomes a duration.
    RULE_DROP,   // It is for another use of the table, or code has translated it.
    RULE_NOTICE, // It only tunes, and Flink has no such knob.
    RULE_ONLY,   // Dropped if its value is among the words of `argument`; otherwise refused.
    RULE_REFUSE,
} RuleAction;

typedef struct {
    const char *key; // One that ends in '*' stands for all keys that start so.
    RuleAction action;
    const char *argument;
} OptionRule;

// Each ends with {0}. The first rule that matches counts.
extern const OptionRule cdc_rules[];
extern const OptionRule jdbc_rules[];
extern const OptionRule mysql_to_jdbc_rules[];
extern const OptionRule hologres_to_jdbc_rules[];
extern const OptionRule kafka_rules[];
extern const OptionRule common_rules[]; // For the connectors that Flink has under the same name.
extern const OptionRule session_rules[];

const OptionRule *option_rule_find(const OptionRule *rules, Str key); // NULL if there is none.
