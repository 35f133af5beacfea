"""Follow objects from keyframe to keyframe with the models."""
