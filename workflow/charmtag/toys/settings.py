"""Settings of a pull study."""

from pydantic import Field, NonNegativeInt, PositiveInt

from charmtag.documents import Settings


class ToyStudy(Settings):
    """Every fit starts at the truth; the first `random_start_toys` are also searched blindly."""

    events: PositiveInt | None = None  # as many as the data, if left out
    toys: int = Field(ge=2)
    toys_per_job: PositiveInt = 150
    random_start_toys: NonNegativeInt = 0
    random_starts: PositiveInt = 30

    def batches(self) -> list[range]:
        starts = range(0, self.toys, self.toys_per_job)
        return [range(start, min(start + self.toys_per_job, self.toys)) for start in starts]
