"""Beds, the pump and the tank."""

DRY, DAILY_LITRES = 30, 20


class Bed:
    def __init__(self, soil_moisture, litres_today=0):
        self.soil_moisture, self.litres_today = soil_moisture, litres_today

    # Implements: GH-4
    def needs_water(self):
        return self.soil_moisture < DRY

    # Implements: GH-6
    def litres_left(self):
        return DAILY_LITRES - self.litres_today


# Implements: GH-5
def pump_runs(tank_litres, beds):
    return tank_litres >= 0 and any(bed.needs_water() and bed.litres_left() > 0 for bed in beds)
