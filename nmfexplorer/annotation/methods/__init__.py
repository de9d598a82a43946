"""The built-in annotation methods. Each declares an `AnnotationMethod`, and is found by that."""
