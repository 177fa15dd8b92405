"""Indices into MediaPipe's 468-point face mesh. No other module holds any."""

EYE_CORNERS = (33, 263)
CHEEKS = (234, 454)
FOREHEAD, CHIN = 10, 152

OVAL = [10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67]
BROWS = [70, 105, 107, 336, 334, 300]
EYES = [33, 159, 133, 145, 362, 386, 263, 374]
NOSE = [168, 4, 2, 98, 327]
OUTER_LIPS = [61, 39, 0, 269, 291, 405, 17, 181]
INNER_LIPS = [78, 81, 13, 311, 308, 402, 14, 178]
NOSTRILS_AND_LIPS = [*NOSE[2:], *OUTER_LIPS]
KEY_POINTS = [*OVAL, *BROWS, *EYES, *NOSE, *OUTER_LIPS, 13, 14, 50, 280]

# What different tools replace. Each list's convex hull is the mask.
WHOLE_FACE = OVAL
BELOW_BROWS = [*OVAL[3:16], 71, 104, 333, 301]
INNER_FACE = [70, 105, 334, 300, 346, 411, 430, 199, 210, 187, 117]
LOWER_FACE = [195, *OVAL[5:14], 123, 352]
MOUTH = [2, 206, 426, 432, 424, 200, 204, 212]

# The parts whose motion is measured.
MOVING_PARTS = (
    [*OVAL[:3], *OVAL[-2:]],  # forehead
    [*OVAL[3:7], *OVAL[12:16]],  # sides
    OVAL[7:12],  # chin
    BROWS,
    [33, 133, 362, 263],  # corners of the eyes
    [159, 145, 386, 374],  # lids
    NOSE,
    [61, 291, 78, 308],  # corners of the mouth
    [39, 0, 269, 81, 13, 311],  # upper lip
    [405, 17, 181, 402, 14, 178],  # lower lip
    [50, 280],  # cheeks
)
