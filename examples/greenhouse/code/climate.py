"""Air temperature."""

HOT, STORM, FROST, THAW = 28, 15, 5, 8


# Implements: GH-1
def should_open_vent(air_temperature, wind_speed):
    return air_temperature > HOT and not is_stormy(wind_speed)


# Implements: GH-2
def is_stormy(wind_speed):
    return wind_speed > STORM


def heater_is_on(air_temperature, was_on):
    """Switch the heater with some hysteresis, so that it does not flicker."""
    return air_temperature < FROST or (was_on and air_temperature <= THAW)
