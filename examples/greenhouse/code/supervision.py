"""Watching the sensors."""

PATIENCE = 600  # seconds


# @relation(GH-7, scope=function)
def silent_sensors(last_heard, now):
    return [sensor for sensor, time in last_heard.items() if now - time >= PATIENCE]


# @relation(GH-12, scope=function)
def alarm_message(sensors):
    return f"No reading from {', '.join(sensors)}"
