/* What kind of machine the GPU is in: confidential computing, coherent links and restrictions. */
#include "fixtures/nvml/query.h"

static const nvmlConfComputeSystemState_t *confidential_state(void)
{
    nvmlConfComputeSystemState_t *state = OUTPUT(nvmlConfComputeSystemState_t);

    start_nvml();
    QUERY(nvmlSystemGetConfComputeState(state));
    EXPECT_LE(state->environment, NVML_CC_SYSTEM_ENVIRONMENT_PROD);
    EXPECT_FLAG(state->ccFeature);
    EXPECT_FLAG(state->devToolsMode);
    return state;
}

TEST(nvml, platform, confidential_settings, .needs = MONITOR,
     .promise = "The settings of confidential computing repeat its state.")
{
    const nvmlConfComputeSystemState_t *state = confidential_state();
    nvmlSystemConfComputeSettings_t *settings =
        VERSIONED(nvmlSystemConfComputeSettings_t, nvmlSystemConfComputeSettings_v1);

    QUERY(nvmlSystemGetConfComputeSettings(settings));
    EXPECT_EQ(settings->environment, state->environment);
    EXPECT_EQ(settings->ccFeature, state->ccFeature);
    EXPECT_EQ(settings->devToolsMode, state->devToolsMode);
}

TEST(nvml, platform, confidential_capability, .needs = MONITOR,
     .promise = "Confidential computing is on only with GPUs that are capable of it.")
{
    nvmlConfComputeSystemCaps_t *capabilities = OUTPUT(nvmlConfComputeSystemCaps_t);
    unsigned enabled = confidential_state()->ccFeature;

    QUERY(nvmlSystemGetConfComputeCapabilities(capabilities));
    EXPECT_NE(capabilities->cpuCaps, UNWRITTEN);
    EXPECT_WITHIN(capabilities->gpusCaps, enabled, NVML_CC_SYSTEM_GPUS_CC_CAPABLE);
}

TEST(nvml, platform, confidential_readiness, .needs = MONITOR,
     .promise = "A confidential system on which CUDA works says that it accepts work.")
{
    unsigned enabled = confidential_state()->ccFeature, ready = UNWRITTEN;

    QUERY(nvmlSystemGetConfComputeGpusReadyState(&ready));
    EXPECT_WITHIN(ready, enabled, NVML_CC_ACCEPTING_CLIENT_REQUESTS_TRUE);
}

TEST(nvml, platform, key_rotation, .needs = MONITOR,
     .promise = "The system gives the threshold at which it changes its keys.")
{
    nvmlConfComputeGetKeyRotationThresholdInfo_t *info =
        VERSIONED(nvmlConfComputeGetKeyRotationThresholdInfo_t,
                  nvmlConfComputeGetKeyRotationThresholdInfo_v1);

    start_nvml();
    QUERY(nvmlSystemGetConfComputeKeyRotationThresholdInfo(info));
    EXPECT_NE(info->attackerAdvantage, UNWRITTEN_64);
}

TEST(nvml, platform, protected_memory, .needs = MONITOR,
     .promise = "Protected and unprotected memory fit in the GPU, and the protected part adds up.")
{
    nvmlConfComputeMemSizeInfo_t *sizes = OUTPUT(nvmlConfComputeMemSizeInfo_t);
    nvmlMemory_t *all = OUTPUT(nvmlMemory_t), *guarded = OUTPUT(nvmlMemory_t);

    QUERY(nvmlDeviceGetMemoryInfo(nvml_device(), all));
    QUERY(nvmlDeviceGetConfComputeMemSizeInfo(nvml_device(), sizes));
    EXPECT(sizes->protectedMemSizeKib + sizes->unprotectedMemSizeKib <= all->total / 1024);
    QUERY(nvmlDeviceGetConfComputeProtectedMemoryUsage(nvml_device(), guarded));
    EXPECT_EQ(guarded->free + guarded->used, guarded->total);
}

TEST(nvml, platform, chip_to_chip_link, .needs = MONITOR,
     .promise = "The GPU says whether a chip-to-chip link joins it to the processor.")
{
    nvmlC2cModeInfo_v1_t *info = OUTPUT(nvmlC2cModeInfo_v1_t);

    QUERY(nvmlDeviceGetC2cModeInfoV(nvml_device(), info));
    EXPECT_FLAG(info->isC2cEnabled);
}

TEST(nvml, platform, capabilities, .needs = MONITOR,
     .promise = "The GPU gives its mask of capabilities.")
{
    nvmlDeviceCapabilities_t *mask = VERSIONED(nvmlDeviceCapabilities_t, nvmlDeviceCapabilities_v1);

    QUERY(nvmlDeviceGetCapabilities(nvml_device(), mask));
    EXPECT_NE(mask->capMask, UNWRITTEN);
}

TEST(nvml, platform, place_in_the_chassis, .needs = MONITOR,
     .promise = "The platform's record of the GPU holds its module id.")
{
    nvmlPlatformInfo_t *info = VERSIONED(nvmlPlatformInfo_t, nvmlPlatformInfo_v2);

    QUERY(nvmlDeviceGetPlatformInfo(nvml_device(), info));
    EXPECT_EQ(info->moduleId, NUMBER(nvmlDeviceGetModuleId));
}

TEST(nvml, platform, licences, .needs = MONITOR,
     .promise = "A GPU lists features to license only if it supports licensing.")
{
    nvmlGridLicensableFeatures_t *licences = OUTPUT(nvmlGridLicensableFeatures_t);

    QUERY(nvmlDeviceGetGridLicensableFeatures(nvml_device(), licences));
    EXPECT_FLAG(licences->isGridLicenseSupported);
    EXPECT_LE(licences->licensableFeaturesCount,
              licences->isGridLicenseSupported ? COUNT(licences->gridLicensableFeatures) : 0);
}

TEST(nvml, platform, restriction, .needs = MONITOR,
     .promise = "The GPU says whether choosing clocks is for root, and knows no other restriction.")
{
    const nvmlRestrictedAPI_t clocks = NVML_RESTRICTED_API_SET_APPLICATION_CLOCKS;
    nvmlEnableState_t restricted = (int)UNWRITTEN;

    QUERY(nvmlDeviceGetAPIRestriction(nvml_device(), clocks, &restricted));
    EXPECT_FLAG(restricted);
    FAILS(nvmlDeviceGetAPIRestriction(nvml_device(), past_enumerators(NVML_RESTRICTED_API_COUNT),
                                      &restricted),
          NVML_ERROR_INVALID_ARGUMENT);
}

#if NVML_API_VERSION >= 13
TEST(nvml, platform, addressing_mode, .needs = MONITOR | ON_POSIX,
     .cites = "CUdevice_attribute:j6upz",
     .promise = "The GPU reaches pageable memory in the way that CUDA's attributes say.")
{
    nvmlDeviceAddressingMode_t *mode =
        VERSIONED(nvmlDeviceAddressingMode_t, nvmlDeviceAddressingMode_v1);

    QUERY(nvmlDeviceGetAddressingMode(nvml_device(), mode));
    EXPECT_LE(mode->value, NVML_DEVICE_ADDRESSING_MODE_ATS);
    EXPECT_EQ(mode->value != NVML_DEVICE_ADDRESSING_MODE_NONE,
              device_attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS));
    EXPECT_EQ(mode->value == NVML_DEVICE_ADDRESSING_MODE_ATS,
              device_attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES));
}

TEST(nvml, platform, device_identifier, .needs = MONITOR,
     .promise = "The per-device identifier is the same each time.")
{
    nvmlPdi_t *first = VERSIONED(nvmlPdi_t, nvmlPdi_v1), second = {.version = nvmlPdi_v1};

    QUERY(nvmlDeviceGetPdi(nvml_device(), first));
    OK(nvmlDeviceGetPdi(nvml_device(), &second));
    EXPECT_EQ(second.value, first->value);
}
#endif
