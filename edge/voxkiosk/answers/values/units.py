"""Units of measure: their spellings, and conversion between those of one dimension."""

MONTH_DAYS, YEAR_DAYS = 30, 365

# The size of each unit in the dimension's first. A pound is both a weight and a currency.
_DIMENSIONS: tuple[dict[str, float], ...] = (
    {"month": 1, "year": 12, "decade": 120},
    {"day": 1, "second": 1 / 86400, "minute": 1 / 1440, "hour": 1 / 24, "week": 7, "fortnight": 14},
    {"kilogram": 1, "gram": 1e-3, "milligram": 1e-6, "pound": 0.45359237, "stone": 6.35029318}
    | {"ounce": 0.45359237 / 16},
    {"metre": 1, "centimetre": 0.01, "millimetre": 1e-3, "kilometre": 1000, "inch": 0.0254, "foot": 0.3048}
    | {"yard": 0.9144, "mile": 1609.344},
    {"litre": 1, "millilitre": 1e-3},
    {"dollar": 1, "cent": 0.01},
    {"euro": 1, "cent": 0.01},
    {"pound": 1, "penny": 0.01},
)
TIME = frozenset(_DIMENSIONS[0] | _DIMENSIONS[1])
PHYSICAL = frozenset(_DIMENSIONS[2] | _DIMENSIONS[3] | _DIMENSIONS[4])
"""Of weight, length and volume."""
# The unit of a bare number after another, as in "five foot ten".
SUBUNITS = {"hour": "minute", "foot": "inch", "stone": "pound", "metre": "centimetre"}
SUBUNITS |= {"dollar": "cent", "euro": "cent", "pound": "penny"}

_OTHER_SPELLINGS = {
    "second": "sec secs",
    "minute": "min mins",
    "hour": "hr hrs h ours",
    "day": "night nights",
    "week": "wk wks",
    "month": "mo mos mth mths",
    "year": "yr yrs",
    "kilogram": "kg kgs kilo kilos",
    "gram": "g",
    "milligram": "mg",
    "pound": "lb lbs quid",
    "metre": "meter meters m",
    "centimetre": "centimeter centimeters cm",
    "millimetre": "millimeter millimeters mm",
    "kilometre": "kilometer kilometers km",
    "inch": "inches",
    "foot": "feet ft",
    "litre": "liter liters l",
    "millilitre": "milliliter milliliters ml",
    "dollar": "buck bucks",
    "penny": "pence p",
    "percent": "",
    "degree": "",
    "celsius": "centigrade",
    "fahrenheit": "",
    "pack": "packet packets",
}
SPELLINGS = {
    spelling: unit
    for unit in (*(unit for sizes in _DIMENSIONS for unit in sizes), *_OTHER_SPELLINGS)
    for spelling in (unit, f"{unit}s", *_OTHER_SPELLINGS.get(unit, "").split())
}
_TEMPERATURES = ("degree", "celsius", "fahrenheit")


def convertible(unit: str, to: str) -> bool:
    return convert(1, unit, to) is not None


def convert(number: float, unit: str, to: str) -> float | None:
    """None between dimensions. A month is 30 days, but twelve of them are 365, as people reckon."""
    if unit == to:
        return number
    for sizes in _DIMENSIONS:
        if unit in sizes and to in sizes:
            return rounded(number * sizes[unit] / sizes[to])
    in_months, in_days = _DIMENSIONS[:2]
    if unit in in_months and to in in_days:
        years, months = divmod(number * in_months[unit], 12)
        return rounded((years * YEAR_DAYS + months * MONTH_DAYS) / in_days[to])
    if unit in in_days and to in in_months:
        years, days = divmod(number * in_days[unit], YEAR_DAYS)
        return rounded((years * 12 + min(days / MONTH_DAYS, 12)) / in_months[to])
    if unit in _TEMPERATURES and to in _TEMPERATURES:
        if "degree" in (unit, to):
            return number
        return rounded(number * 1.8 + 32 if to == "fahrenheit" else (number - 32) / 1.8)
    return None


def days(number: float, unit: str) -> float:
    """For a unit of time."""
    return convert(number, unit, "day") or 0.0


def rounded(number: float) -> float:
    """Without the error of floating point, so that 60 minutes equal an hour."""
    return float(f"{number:.12g}")
