/* The names of the library's enums, as the Python package spells them. Each ends with a NULL. */
#ifndef QUERN_TRITON_CHOICES_H
#define QUERN_TRITON_CHOICES_H

#include "values.h"

extern const struct choice compat_choices[], coords_choices[], decode_mode_choices[],
    filter_choices[], fit_choices[], image_layout_choices[], layout_choices[],
    nearest_mode_choices[], pinning_choices[], rounding_choices[], rule_choices[];

#endif
