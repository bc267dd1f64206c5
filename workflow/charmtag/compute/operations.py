"""The instructions of a traced program, with registers a, b and c, and numbers k and m."""

(
    LOAD,  # the input's column k
    STORE,  # k a, into the output's column m
    FILL,  # k
    SHIFT,  # k a + m
    SUM,  # k a + m b
    PRODUCT,  # a b
    PRODUCT_SUM,  # k a b + m c
    QUOTIENT,  # a / b
    INVERSE,  # 1 / a
    MAXIMUM,  # the larger of k a and m
    SELECT,  # k a where c is not 0, and else m b
    LOOK_UP,  # k a, interpolated linearly in the table that starts at m
    POSITIVE,  # 1 if k a is, and else 0
    NOT_NEGATIVE,
    SQRT,  # of k a, like those below
    ABSOLUTE,
    LOG,
    EXP,
    ARCTAN,
    SIN,
    COS,
    TAN,
    NATIVE,  # a run of instructions as machine code, number k among the program's; see `native`
) = range(23)
