"""Internal. Pixels → descriptors with positions → visual terms → V."""
