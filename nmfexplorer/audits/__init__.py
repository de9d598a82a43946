"""What a data set teaches: bases that go with groups, shortcuts, doubtful labels and leaks."""
