"""The papers' own figures, shown beside ours and used for nothing else."""

# Tang & Lewis, Table 1: ρ for each class.
CLASSES = ("building", "car", "road", "sky")
OVERLAPS = {
    ("nmf", "multiple"): (0.69, 0.11, 0.39, 0.83),
    ("nmf", "single"): (0.50, 0.09, 0.47, 0.67),
    ("lda", "multiple"): (0.53, 0.21, 0.41, 0.77),
    ("plsa", "multiple"): (0.59, 0.09, 0.16, 0.77),
    ("lda", "single"): (0.55, 0.29, 0.32, 0.65),
}

# Tang & Lewis, Table 2: words, precision, recall and E_ns for M = 1, 2, 3.
PROPAGATION = {
    "vsm": ((4.8, 0.476, 0.465, 0.450), (7.42, 0.402, 0.581, 0.554), (9.7, 0.350, 0.641, 0.602)),
    "lsi": ((4.8, 0.490, 0.480, 0.466), (7.42, 0.414, 0.588, 0.561), (9.7, 0.356, 0.648, 0.609)),
    "nmf": ((4.8, 0.478, 0.465, 0.450), (7.42, 0.403, 0.585, 0.557), (9.7, 0.352, 0.651, 0.612)),
    "nmfsc": ((4.8, 0.492, 0.475, 0.461), (7.42, 0.413, 0.593, 0.566), (9.7, 0.360, 0.658, 0.619)),
}

# Hardoon et al., by table number, then method and weighting. In percent: precision, recall and
# E_ns, each with its standard deviation. Tables 5 and 6 print one figure for the first two.
CORRELATION = {
    2: {
        ("kcca", "tfidf"): ((68.77, 1.38), (80.79, 1.29), (79.41, 1.34)),
        ("mmr", "tfidf"): ((36.98, 5.43), (35.99, 2.41), (33.07, 2.50)),
        ("lsi", "tfidf"): ((20.34, 5.04), (21.07, 5.67), (17.42, 5.15)),
        ("kcca", "none"): ((68.45, 1.56), (80.42, 1.60), (79.03, 1.67)),
        ("mmr", "none"): ((31.28, 1.95), (24.08, 2.24), (28.47, 2.01)),
        ("lsi", "none"): ((20.67, 2.81), (20.64, 2.98), (17.67, 2.96)),
    },
    3: {
        ("kcca", "tfidf"): ((37.01, 1.22), (45.92, 1.11), (42.95, 1.16)),
        ("mmr", "tfidf"): ((34.15, 5.32), (32.95, 1.39), (29.96, 1.44)),
        ("lsi", "tfidf"): ((19.97, 5.44), (20.54, 5.82), (17.08, 5.58)),
        ("kcca", "none"): ((36.58, 1.37), (45.14, 1.46), (42.23, 1.46)),
        ("mmr", "none"): ((21.73, 1.44), (29.11, 1.48), (26.30, 1.44)),
        ("lsi", "none"): ((19.31, 3.23), (18.93, 2.82), (16.30, 3.36)),
        ("random", "none"): ((19.27, 0.92), (19.21, 0.92), (16.26, 0.9)),
    },
    5: {
        ("kcca", "tfidf"): ((68.1, 1.28), (68.1, 1.28), (67.01, 1.29)),
        ("mmr", "tfidf"): ((37.12, 0.96), (37.12, 0.96), (34.78, 1.01)),
        ("kcca", "none"): ((68.50, 1.36), (68.50, 1.36), (67.42, 1.38)),
        ("mmr", "none"): ((28.30, 1.43), (28.30, 1.43), (25.64, 1.49)),
    },
    6: {
        ("kcca", "tfidf"): ((38.16, 1.41), (38.16, 1.41), (36.06, 1.43)),
        ("mmr", "tfidf"): ((31.42, 1.77), (31.42, 1.77), (28.9, 1.82)),
        ("kcca", "none"): ((36.80, 1.36), (36.80, 1.36), (34.60, 1.38)),
        ("mmr", "none"): ((23.75, 2.05), (23.75, 2.05), (20.97, 2.09)),
        ("random", "none"): ((3.63, 0.37), (3.63, 0.37), (0.13, 0.28)),
    },
}
SECONDS = {"kcca": 2.61, "mmr": 0.19, "lsi": 57.42}

# The Washington set as both papers had it.
PHOTOS, WORDS_A_PHOTO, ANNOTATION_TERMS = 697, 4.8, 3000
DICTIONARY, DICTIONARY_WITHOUT_SINGLES = 170, 132
# The LabelMe subset of Table 1.
OUTLINED_PHOTOS, DISCOVERY_TERMS = 1554, 2000
