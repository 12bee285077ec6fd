/* Power and energy, held to the limits that the device itself states. */
#include "fixtures/nvml/query.h"

TEST(nvml, power, limits_within_constraints, .needs = MONITOR,
     .promise = "The default and chosen power limits are in range, and no more is enforced.")
{
    unsigned usual = NUMBER(nvmlDeviceGetPowerManagementDefaultLimit);
    unsigned chosen = NUMBER(nvmlDeviceGetPowerManagementLimit);
    unsigned least = UNWRITTEN, most = UNWRITTEN;

    QUERY(nvmlDeviceGetPowerManagementLimitConstraints(nvml_device(), &least, &most));
    EXPECT_WITHIN(usual, least, most);
    EXPECT_WITHIN(chosen, least, most);
    EXPECT_LE(NUMBER(nvmlDeviceGetEnforcedPowerLimit), most);
}

TEST(nvml, power, limit_bounds_the_enforced_one, .needs = MONITOR,
     .promise = "Other limiters can only lower the power management limit.")
{
    EXPECT_LE(NUMBER(nvmlDeviceGetEnforcedPowerLimit), NUMBER(nvmlDeviceGetPowerManagementLimit));
}

TEST(nvml, power, limit_implies_management, .needs = MONITOR,
     .promise = "A GPU that has a power limit says that its power is managed.")
{
    EXPECT_GT(NUMBER(nvmlDeviceGetPowerManagementLimit), 0);
    EXPECT_EQ(NUMBER(nvmlDeviceGetPowerManagementMode), NVML_FEATURE_ENABLED);
}

static unsigned long long energy_used(void)
{
    unsigned long long millijoules = UNWRITTEN_64;

    QUERY(nvmlDeviceGetTotalEnergyConsumption(nvml_device(), &millijoules));
    return millijoules;
}

TEST(nvml, power, energy_grows, .needs = MONITOR,
     .promise = "The energy that a working GPU has used grows.")
{
    unsigned long long first = energy_used(), latest;

    WAIT_UNTIL((latest = energy_used()) != first);
    EXPECT_GT(latest, first);
}

TEST(nvml, power, capped_time_never_shrinks, .needs = MONITOR,
     .promise = "The time spent under the power cap, and its reference clock, never go back.")
{
    nvmlViolationTime_t *early = OUTPUT(nvmlViolationTime_t), *late = OUTPUT(nvmlViolationTime_t);

    QUERY(nvmlDeviceGetViolationStatus(nvml_device(), NVML_PERF_POLICY_POWER, early));
    QUERY(nvmlDeviceGetViolationStatus(nvml_device(), NVML_PERF_POLICY_POWER, late));
    EXPECT_NE(early->violationTime, UNWRITTEN_64);
    EXPECT_GE(late->violationTime, early->violationTime);
    EXPECT_GE(late->referenceTime, early->referenceTime);
}

#if NVML_API_VERSION >= 13
TEST(nvml, power, policy_is_a_supported_one, .needs = MONITOR,
     .promise = "The PowerMizer mode is one of those that the device supports.")
{
    nvmlDevicePowerMizerModes_v1_t *modes = OUTPUT(nvmlDevicePowerMizerModes_v1_t);

    QUERY(nvmlDeviceGetPowerMizerMode_v1(nvml_device(), modes));
    EXPECT_LE(modes->currentMode, NVML_POWER_MIZER_MODE_PREFER_CONSISTENT_PERFORMANCE);
    EXPECT(modes->supportedPowerMizerModes & 1U << modes->currentMode);
}
#endif
