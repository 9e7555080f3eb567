"""Air temperature."""

HOT, STORM, FROST, THAW = 28, 15, 5, 8


# @relation(GH-1, scope=function)
def should_open_vent(air_temperature, wind_speed):
    return air_temperature > HOT and not is_stormy(wind_speed)


# @relation(GH-2, scope=function)
def is_stormy(wind_speed):
    return wind_speed > STORM


def heater_is_on(air_temperature, was_on):
    """Switch the heater with some hysteresis, so that it does not flicker."""
    return air_temperature < FROST or (was_on and air_temperature <= THAW)
