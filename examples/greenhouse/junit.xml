<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="1" tests="8">
<testcase classname="tests.test_controller" name="test_vent_opens_in_warm_air[28-False]" />
<testcase classname="tests.test_controller" name="test_vent_opens_in_warm_air[29-True]" />
<testcase classname="tests.test_controller" name="test_vent_stays_closed_in_a_storm" />
<testcase classname="tests.test_controller" name="test_heater_stays_on_until_the_thaw" />
<testcase classname="tests.test_controller" name="test_bed_with_dry_soil_needs_water" />
<testcase classname="tests.test_controller" name="test_pump_stops_on_an_empty_tank"><failure message="assert not True&#10; +  where True = pump_runs(tank_litres=0, beds=[&lt;watering.Bed object&gt;])">E   assert not True
     +  where True = pump_runs(tank_litres=0, beds=[&lt;watering.Bed object&gt;])</failure></testcase>
<testcase classname="tests.test_controller" name="test_bed_gets_no_more_than_its_daily_litres" />
<testcase classname="tests.test_controller" name="test_silent_sensor_is_noticed"><skipped type="pytest.skip" message="needs the sensor rig">tests/test_controller.py:40: needs the sensor rig</skipped></testcase></testsuite></testsuites>
