/* Random programs with no GPU: the generator, the model, the notation, shapes, and a search that is
 * given a faulty executor. */
#include "fixtures/fixtures.h"
#include "fixtures/fuzzing/generate.h"
#include "fixtures/fuzzing/search.h"
#include "fixtures/fuzzing/shape.h"
#include "fixtures/programs/notation.h"
#include "fixtures/programs/print.h"
#include "fixtures/ptx/load.h"

#include <inttypes.h>
#include <stdio.h>

static struct program program, other;
static struct prediction prediction;

static const char *kernel_of(const struct program *printed)
{
    struct ptx_text *ptx = new_ptx_text();
    struct frame frame;

    find_frame(printed, &frame);
    print_kernel(ptx, printed, &frame, "program");
    return ptx->chars;
}

/* The generator */

TEST(programs, pass, generated_programs_are_valid, .promise = "They end, and have their size.")
{
    size_t outputs = 0, defined = 0, loops = 0;

    for (uint64_t seed = 0; seed < 500; seed++) {
        doing("seed %" PRIu64, seed);
        generate_program(seed, &program);
        EXPECT(predict(&program, &prediction));
        EXPECT_GE(count_instructions(&program), FEWEST_INSTRUCTIONS);
        EXPECT_LE(count_instructions(&program), MOST_INSTRUCTIONS);
        outputs += (size_t)__builtin_popcountll(program.outputs);
        defined += (size_t)__builtin_popcountll(program.outputs & prediction.defined[0]);
        for (size_t i = 0; i < program.statement_count; i++)
            loops += is_loop_head(&program, i);
    }
    EXPECT_GT(defined, outputs * 9 / 10);
    EXPECT_GT(loops, 50);
}

TEST(programs, pass, notation_reads_back, .promise = "A program on one line is the same program.")
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct ptx_text *code = new_ptx_text(), *inputs = new_ptx_text();
        struct frame frame, other_frame;

        generate_program(seed, &program);
        find_frame(&program, &frame);
        write_statements(code, &program, &frame);
        write_inputs(inputs, &program, &frame);
        read_program(code->chars, inputs->chars, &other);
        find_frame(&other, &other_frame);

        doing("%s", code->chars);
        EXPECT_TEXT(kernel_of(&other), kernel_of(&program));
        EXPECT_EQ(other.threads, frame.inputs.count ? program.threads : 1);
        for (size_t i = 0; i < frame.inputs.count; i++)
            for (size_t thread = 0; thread < program.threads; thread++)
                EXPECT_EQ(input_value(&other, other_frame.inputs.regs[i], thread),
                          input_value(&program, frame.inputs.regs[i], thread));
    }
}

/* The corpus is green only because it was run. A change to the generator or to a shape makes new
 * programs, which may meet a new miscompile: run ptx.random on a GPU, then change the number. */
TEST(programs, pass, corpus_is_unchanged,
     .promise = "A seed gives the same programs in every build.")
{
    const struct executor executor = {.target = {.version = 80, .compute = 90}};
    struct search search = {.executor = &executor};
    uint64_t digest = 0;

    avoid_known_miscompiles(&search);
    for (int i = 0; i < 500; i++) {
        draw_program(&search, &program, &prediction);
        for (const char *at = kernel_of(&program); *at; at++)
            digest = digest * 33 + (unsigned char)*at;
        digest += program.registers[0].inputs[MAX_THREADS - 1];
    }
    EXPECT_EQ(digest, 0x76ab8d7c510b1bc0);
}

/* The model */

static const struct example {
    const char *name, *code, *inputs;
    uint64_t result; /* the last thread's */
    enum { DEFINED, OPEN, INVALID } kind;
} examples[] = {
    {"divergent_loop",
     "mov.b32 r,0; L0: add.u32 r,r,a; sub.u32 a,a,1; setp.ne.u32 p,a,0; @p bra L0;", "a=1,4", 10},
    {"guards", "setp.eq.u32 p,t,2; mov.b32 r,5; @p add.u32 r,r,u; @!p mov.b32 r,0;", "t=2 u=7", 12},
    {"carry", "add.cc.u32 x,a,1; addc.cc.u32 y,a,0; addc.u32 r,7,0;", "a=0xffffffff", 8},
    {"truth_table", "lop3.b32 r,0xf0,0xcc,0xaa,0x1b; and.b32 r,r,0xff;", "", 0x1b},
    {"narrow_memory", "st.local.b32 [a],0x80ff; st.shared.b32 [0],0; ld.local.s8 r,[1];", "a=4",
     0xffffff80},
    {"initial_memory", "ld.shared.u16 r,[1];", "", 0xc3d2},
    {"open_is_overwritten", "div.u32 r,a,0; mov.b32 r,3;", "", 3},
    {"open_quotient", "div.u32 x,a,b; st.local.b8 [1],x; ld.local.b32 r,[0];", "a=1", .kind = OPEN},
    {"open_magnitude", "abs.s16 r,a;", "a=0x8000", .kind = OPEN},
    {"open_nan", "add.rn.f32 r,a,0fff800000;", "a=0x7f800000", .kind = OPEN},
    {"open_branch", "rem.u32 x,a,b; setp.eq.u32 p,x,0; @p bra L0; L0: mov.b32 r,1;", "",
     .kind = OPEN},
    {"open_carry", "addc.u32 r,a,b;", "", .kind = OPEN},
    {"carry_across_call", "add.cc.u32 x,a,b; called addc.u32 r,a,b;", "", .kind = OPEN},
    {"endless", "L0: add.u32 r,r,1; bra L0;", "", .kind = INVALID},
    {"no_label", "mov.b32 r,1; bra L0;", "", .kind = INVALID},
};

TEST(programs, pass, model, .over = {AXIS(examples)}, .promise = "It agrees with work by hand.")
{
    const struct example *example = ROW(examples);

    read_program(example->code, example->inputs, &program);
    EXPECT_EQ(predict(&program, &prediction), example->kind != INVALID);
    if (example->kind == INVALID)
        return;

    const size_t last = program.threads - 1;
    const int result = register_outside(~program.outputs);
    EXPECT_EQ((prediction.defined[last] & program.outputs) != 0, example->kind == DEFINED);
    if (example->kind == DEFINED)
        EXPECT_EQ(prediction.results.values[last][result], example->result);
}

/* Shapes and the known miscompiles */

static bool has_shape(const char *code, const char *shapes)
{
    struct program_facts facts;

    read_program(code, "", &program);
    find_facts(&program, &facts);
    return find_shape(&facts, shapes) < program.statement_count;
}

TEST(programs, pass, shapes, .promise = "A shape follows values, and asks for all of its words.")
{
    const char *code = "neg.s32 x,a; mov.b32 y,x; sub.s32 z,5,5; min.s32 r,y,z; not.b32 r2,a;";

    EXPECT(has_shape(code, "abs|neg.s32 > min.zero"));
    EXPECT(has_shape(code, "not > min; sub.uniform > min.!u32"));
    EXPECT(!has_shape(code, "neg > not; min > neg"));
    EXPECT(!has_shape(code, "neg.u32|neg.constant|ne|min.ones|min.conditional|min.looped"));
}

static bool branch_on_lop3_is_avoided(const char *comparison)
{
    return has_shape(
        text("lop3.b32 x,a,b,c,0xb2; setp.%s p,x,0; @p bra L0; not.b32 r,d; L0:", comparison),
        crashing_shapes);
}

TEST(programs, pass, crashing_shapes_hold_for_either_sign,
     .promise = "A branch on whether lop3 gave 0 is avoided, whatever the comparison's sign.")
{
    EXPECT(branch_on_lop3_is_avoided("ne.u32"));
    EXPECT(branch_on_lop3_is_avoided("eq.s32"));
    EXPECT(!branch_on_lop3_is_avoided("lt.s32"));
}

static const struct fact_example {
    const char *name, *with, *without; /* the name is the fact */
} fact_examples[] = {
    {"negates", "sub.u32 r,0,a;", "sub.u32 x,a,0; neg.f32 r,x;"},
    {"large", "add.u32 x,20,12; bfe.s32 r,a,x,1;", "bfe.s32 r,40,31,1;"},
    {"tested", "setp.eq.u32 p,a,7; not.b32 r,a;", "setp.lt.u32 p,a,7; not.b32 r,a;"},
    {"shares", "add.u32 x,a,b; sub.u32 r,x,b;", "add.u32 x,a,b; sub.u32 r,x,c;"},
    {"recompares", "setp.lt.s32 p,a,b; setp.lt.u32 r,b,a;",
     "setp.lt.s32 p,a,b; setp.lt.u32 r,a,c;"},
    {"enters_loop", "@p bra L1; L0: L1: @q bra L0;", "@p bra L1; L0: @q bra L0; L1:"},
};

TEST(programs, pass, fact, .over = {AXIS(fact_examples)},
     .promise = "It holds only where it should.")
{
    const struct fact_example *example = ROW(fact_examples);

    EXPECT(has_shape(example->with, example->name));
    EXPECT(!has_shape(example->without, example->name));
}

TEST(programs, pass, known_miscompiles, .promise = "Each has the model's value, and its own shape.")
{
    for (size_t i = 0; i < MISCOMPILE_COUNT; i++) {
        const struct miscompile *known = &miscompiles[i];
        bool is_predicted = false;

        doing("%s", known->departure);
        read_program(known->code, known->inputs, &program);
        EXPECT(predict(&program, &prediction));
        EXPECT_LE(count_instructions(&program), 10);
        EXPECT_EQ(known_cause(&program), i);
        for (size_t thread = 0; thread < program.threads; thread++)
            for (int reg = 0; reg < MAX_REGISTERS; reg++)
                is_predicted |= (program.outputs & prediction.defined[thread] & set_of(reg)) &&
                                prediction.results.values[thread][reg] == known->right;
        EXPECT(is_predicted);
    }
}

/* Searches */

static const char *faulty_shape;

/* Interprets each program, but skips the statement at which the faulty shape ends. */
static void run_with_fault(const struct executor *executor, struct trial *trials, size_t count)
{
    for (struct trial *trial = trials; trial < trials + count; trial++) {
        struct program_facts facts;

        other = *trial->program;
        find_facts(&other, &facts);
        const size_t end = find_shape(&facts, faulty_shape);
        if (end < other.statement_count && executor->optimisation > 0)
            remove_statements(&other, end, 1);
        predict(&other, &prediction);
        trial->results = prediction.results;
        snprintf(trial->refusal, sizeof(trial->refusal), "%s",
                 end < other.statement_count && executor->optimisation == 0 ? "is refused" : "");
    }
}

static struct search *search_with_fault(const char *shape, int optimisation, bool steered)
{
    struct executor *executor = scratch(sizeof(*executor));
    struct search *search = scratch(sizeof(*search));

    faulty_shape = shape;
    *executor = (struct executor){run_with_fault, {.version = 80, .compute = 90}, optimisation};
    *search = (struct search){.executor = executor, .programs = 1024, .most_unknown = 3};
    search->found.folder = scratch_path(".");
    if (steered)
        avoid_known_miscompiles(search);
    run_search(search);
    return search;
}

TEST(programs, pass, fault_is_shrunk, .promise = "Nothing is left but what the fault needs.")
{
    const struct counterexamples *found = &search_with_fault("shl.b32 > xor.b32", 1, true)->found;

    EXPECT_EQ(found->unknown, 3);
    EXPECT_EQ(found->groups->count, 3);
    EXPECT_EQ(found->groups->shortest.steps, 2);
    EXPECT_CONTAINS(found->groups->shortest.program, "shl.b32 x,a,b; xor.b32 r,");
    EXPECT_CONTAINS(found->groups->shortest.symptom, "gives thread 0 r=");
}

TEST(programs, fail, unknown_fault, .promise = "abs.s32 r,a; gives thread 0 r=")
{
    expect_no_counterexamples(&search_with_fault("abs.s32", 1, true)->found);
}

TEST(programs, fail, refusal, .promise = "abs.s32 r,a; is refused")
{
    expect_no_counterexamples(&search_with_fault("abs.s32", 0, true)->found);
}

TEST(programs, pass, known_fault_is_named, .promise = "It is reported once, and then avoided.")
{
    const struct counterexamples *found =
        &search_with_fault(miscompiles[1].shapes, 1, false)->found;

    EXPECT_EQ(found->count, 1);
    EXPECT_EQ(found->unknown, 0);
    EXPECT_TEXT(found->groups->shortest.cause, miscompiles[1].departure);
}

TEST(programs, pass, known_fault_is_avoided, .promise = "Steered programs do not meet it.")
{
    expect_no_counterexamples(&search_with_fault(miscompiles[1].shapes, 1, true)->found);
}
