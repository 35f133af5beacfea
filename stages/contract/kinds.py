"""The kinds of thing that an object can be: the 80 classes of COCO (Lin et al. 2014)."""


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


LIVING = _names("person, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe")
VEHICLES = _names("bicycle, car, motorcycle, airplane, bus, train, truck, boat")
PORTABLE = _names(
    """backpack, umbrella, handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite,
    baseball bat, baseball glove, skateboard, surfboard, tennis racket, bottle, wine glass, cup,
    fork, knife, spoon, bowl, banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza,
    donut, cake, laptop, mouse, remote, keyboard, cell phone, book, scissors, teddy bear,
    hair drier, toothbrush"""
)
FIXTURES = _names(
    """traffic light, fire hydrant, stop sign, parking meter, bench, chair, couch, potted plant,
    bed, dining table, toilet, tv, microwave, oven, toaster, sink, refrigerator, clock, vase"""
)

UNKNOWN = 0
KINDS = ("object", *LIVING, *VEHICLES, *PORTABLE, *FIXTURES)
"""Arrays hold a kind as its place in this list. The first is for a thing of no known kind."""
