"""The values of the `trimap` product. The cut decides only the undetermined pixels."""

BACKGROUND, FOREGROUND, UNDETERMINED = 0, 1, 2
