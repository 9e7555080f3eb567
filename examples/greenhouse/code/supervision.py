"""Watching the sensors."""

PATIENCE = 600  # seconds


# Implements: GH-7
def silent_sensors(last_heard, now):
    return [sensor for sensor, time in last_heard.items() if now - time >= PATIENCE]


# Implements: GH-12
def alarm_message(sensors):
    return f"No reading from {', '.join(sensors)}"
