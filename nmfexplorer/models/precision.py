"""The number types in which a network can be built."""

import enum


class Precision(enum.Enum):
    """The type in which matrices are multiplied. The tokens between layers are always float32."""

    INT8 = "int8"
    FLOAT16 = "float16"
    FLOAT32 = "float32"
