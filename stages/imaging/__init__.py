"""Operations on pictures, masks and flow that several stages share."""
