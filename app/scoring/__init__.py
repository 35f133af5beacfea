"""Score masks against the truth of public benchmarks."""
