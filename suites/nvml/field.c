/* Field values: many readings in one call, each of which some other query gives too. */
#include "fixtures/nvml/query.h"

#include <time.h>

static int64_t value_of(const nvmlFieldValue_t *field)
{
    expect_answer(HERE, text("field %u", field->fieldId), STATUS(field->nvmlReturn));
    switch (field->valueType) {
    case NVML_VALUE_TYPE_UNSIGNED_INT:
        return field->value.uiVal;
    case NVML_VALUE_TYPE_UNSIGNED_LONG:
        return (int64_t)field->value.ulVal;
    case NVML_VALUE_TYPE_UNSIGNED_LONG_LONG:
        return (int64_t)field->value.ullVal;
    default:
        FAIL("field %u is a count, yet has the type %d", field->fieldId, field->valueType);
    }
}

static nvmlFieldValue_t *new_fields(const unsigned *ids, size_t count)
{
    nvmlFieldValue_t *fields = OUTPUTS(nvmlFieldValue_t, count);

    for (size_t i = 0; i < count; i++) {
        fields[i].fieldId = ids[i];
        fields[i].scopeId = 0;
    }
    OK(nvmlDeviceGetFieldValues(nvml_device(), (int)count, fields));
    return fields;
}

#define FIELDS(...) \
    new_fields((unsigned[]){__VA_ARGS__}, sizeof((unsigned[]){__VA_ARGS__}) / sizeof(unsigned))

TEST(nvml, field, power_limits, .needs = MONITOR,
     .promise = "One call gives each power limit in the entry that asked for it.")
{
    const nvmlFieldValue_t *fields =
        FIELDS(NVML_FI_DEV_POWER_MAX_LIMIT, NVML_FI_DEV_POWER_REQUESTED_LIMIT,
               NVML_FI_DEV_POWER_DEFAULT_LIMIT, NVML_FI_DEV_POWER_MIN_LIMIT);
    unsigned least = UNWRITTEN, most = UNWRITTEN;

    QUERY(nvmlDeviceGetPowerManagementLimitConstraints(nvml_device(), &least, &most));
    EXPECT_EQ(value_of(&fields[0]), most);
    /* A request need not be the management limit: an H200 gave 200 W for one and 700 W for the
     * other, and nvml.h does not tie them. It only keeps requests within the constraints. */
    EXPECT_WITHIN(value_of(&fields[1]), least, most);
    EXPECT_EQ(value_of(&fields[2]), NUMBER(nvmlDeviceGetPowerManagementDefaultLimit));
    EXPECT_EQ(value_of(&fields[3]), least);
}

TEST(nvml, field, ecc_mode, .needs = MONITOR,
     .promise = "The fields of the ECC mode agree with its query.")
{
    const nvmlFieldValue_t *fields = FIELDS(NVML_FI_DEV_ECC_PENDING, NVML_FI_DEV_ECC_CURRENT);
    nvmlEnableState_t current = (int)UNWRITTEN, pending = (int)UNWRITTEN;

    QUERY(nvmlDeviceGetEccMode(nvml_device(), &current, &pending));
    EXPECT_EQ(value_of(&fields[0]), pending);
    EXPECT_EQ(value_of(&fields[1]), current);
}

TEST(nvml, field, remapped_rows, .needs = MONITOR,
     .promise = "The fields of the remapped rows agree with their query.")
{
    const nvmlFieldValue_t *fields =
        FIELDS(NVML_FI_DEV_REMAPPED_COR, NVML_FI_DEV_REMAPPED_UNC, NVML_FI_DEV_REMAPPED_PENDING,
               NVML_FI_DEV_REMAPPED_FAILURE);
    unsigned rows[] = {UNWRITTEN, UNWRITTEN, UNWRITTEN, UNWRITTEN};

    QUERY(nvmlDeviceGetRemappedRows(nvml_device(), &rows[0], &rows[1], &rows[2], &rows[3]));
    for (size_t i = 0; i < COUNT(rows); i++)
        EXPECT_EQ(value_of(&fields[i]), rows[i]);
}

TEST(nvml, field, energy, .needs = MONITOR,
     .promise = "The energy field lies between readings taken before and after it, and is dated.")
{
    enum { CLOCK_SLACK_SECONDS = 60 };
    unsigned long long before = UNWRITTEN_64, after = 0;

    QUERY(nvmlDeviceGetTotalEnergyConsumption(nvml_device(), &before));
    const nvmlFieldValue_t *field = FIELDS(NVML_FI_DEV_TOTAL_ENERGY_CONSUMPTION);
    QUERY(nvmlDeviceGetTotalEnergyConsumption(nvml_device(), &after));
    EXPECT_WITHIN(value_of(field), before, after);
    EXPECT_NEAR((double)field->timestamp / 1e6, (double)time(NULL), CLOCK_SLACK_SECONDS);
}

TEST(nvml, field, bad_id_fails_alone, .needs = MONITOR,
     .promise = "An unknown field gets an error of its own, and its neighbours get their values.")
{
    enum { NO_SUCH_FIELD = 0x7fff };
    const nvmlFieldValue_t *fields =
        FIELDS(NVML_FI_DEV_POWER_DEFAULT_LIMIT, NO_SUCH_FIELD, NVML_FI_DEV_POWER_DEFAULT_LIMIT);

    REFUSED(fields[1].nvmlReturn);
    EXPECT_EQ(value_of(&fields[0]), NUMBER(nvmlDeviceGetPowerManagementDefaultLimit));
    EXPECT_EQ(value_of(&fields[2]), value_of(&fields[0]));
}

/* Counts may grow while the test looks, and a limit may be changed, so these lie between two. */
static const struct twin_field {
    const char *name, *function;
    number_query *query;
    unsigned id;
} twin_fields[] = {
    {"enforced_power_limit", NAMED(nvmlDeviceGetEnforcedPowerLimit),
     NVML_FI_DEV_POWER_CURRENT_LIMIT},
    {"pcie_replays", NAMED(nvmlDeviceGetPcieReplayCounter), NVML_FI_DEV_PCIE_REPLAY_COUNTER},
};

TEST(nvml, field, number, .needs = MONITOR, .over = {AXIS(twin_fields)},
     .promise = "A query's number lies between readings of its field before and after it.")
{
    const struct twin_field *row = ROW(twin_fields);
    int64_t before = value_of(FIELDS(row->id));
    unsigned number = read_number(HERE, row->function, row->query);

    EXPECT_WITHIN(number, before, value_of(FIELDS(row->id)));
}

static const struct error_total {
    const char *name;
    nvmlMemoryErrorType_t type;
    nvmlEccCounterType_t counter;
    unsigned id;
} error_totals[] = {
    {"corrected", NVML_MEMORY_ERROR_TYPE_CORRECTED, NVML_VOLATILE_ECC,
     NVML_FI_DEV_ECC_SBE_VOL_TOTAL},
    {"uncorrected", NVML_MEMORY_ERROR_TYPE_UNCORRECTED, NVML_AGGREGATE_ECC,
     NVML_FI_DEV_ECC_DBE_AGG_TOTAL},
};

static int64_t value_over(unsigned id, unsigned long long former_value)
{
    nvmlFieldValue_t field = {.fieldId = id, .value.ullVal = former_value};

    OK(nvmlDeviceGetFieldValues(nvml_device(), 1, &field));
    return value_of(&field);
}

TEST(nvml, field, error_total, .needs = MONITOR, .over = {AXIS(error_totals)},
     .promise = "A total of memory errors lies between readings of its field before and after it, "
                "whatever the entry held.")
{
    enum { FORMER_VALUE = 1000003 };
    const struct error_total *row = ROW(error_totals);
    int64_t before = value_over(row->id, 0), reused = value_over(row->id, FORMER_VALUE);
    unsigned long long total = UNWRITTEN_64;

    QUERY(nvmlDeviceGetTotalEccErrors(nvml_device(), row->type, row->counter, &total));
    EXPECT_WITHIN(total, before, value_over(row->id, 0));
    KNOWN_DEPARTURE("error_total_keeps_former_value", reused == before + FORMER_VALUE);
    EXPECT_WITHIN(reused, before, total);
}

TEST(nvml, field, capped_time, .needs = MONITOR,
     .promise = "The time under the power cap lies between readings of its field.")
{
    int64_t before = value_of(FIELDS(NVML_FI_DEV_PERF_POLICY_POWER));
    nvmlViolationTime_t *capped = OUTPUT(nvmlViolationTime_t);

    QUERY(nvmlDeviceGetViolationStatus(nvml_device(), NVML_PERF_POLICY_POWER, capped));
    EXPECT_WITHIN(capped->violationTime, before, value_of(FIELDS(NVML_FI_DEV_PERF_POLICY_POWER)));
}
