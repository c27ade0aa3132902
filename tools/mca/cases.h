/* Small jobs that between them spend their time in every family of kernels. */
#ifndef QUERN_MCA_CASES_H
#define QUERN_MCA_CASES_H

#include <quern/quern.h>

enum operation { RESIZE, PREPROCESS, UNFOLD };

struct mca_case {
    const char *name;
    enum operation operation;
    quern_tensor src, dst; /* unfolding needs only dst's layout */
    quern_resize_params resize;
    quern_unfold_params unfold;
};

extern const struct mca_case mca_cases[];
extern const size_t mca_case_count;

#endif
