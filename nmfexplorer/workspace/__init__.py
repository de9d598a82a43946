"""Internal. Settings, the stages that they drive, and the project file."""
