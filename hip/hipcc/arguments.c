#include "arguments.h"

#include "base/sizes.h"

#include <fnmatch.h>
#include <string.h>

typedef enum option_use {
    IGNORED,
    COMMON,
    PREPROCESSOR,
    LINKER,
    OPTIMIZATION,
    OUTPUT,
    LANGUAGE,
    WAVE_SIZE,
    CPP17
} option_use;

typedef enum option_form {
    ALONE,
    WITH_VALUE, /* In the next word, or joined to this one. */
} option_form;

typedef struct option_rule {
    const char *pattern;
    option_form form;
    option_use use;
    unsigned traits;
} option_rule;

/* The first match counts. */
static const option_rule option_rules[] = {
    {"--help", ALONE, IGNORED, ASKS_FOR_HELP},
    {"-h", ALONE, IGNORED, ASKS_FOR_HELP},
    {"--version", ALONE, COMMON, ASKS_FOR_VERSION},
    {"--emit-static-lib", ALONE, IGNORED, MAKES_ARCHIVE},
    {"-emit-static-lib", ALONE, IGNORED, MAKES_ARCHIVE},
    {"-fgpu-rdc", ALONE, IGNORED, LINKS_DEVICE_CODE},
    {"-m?(no-)wavefrontsize64", ALONE, WAVE_SIZE, 0},

    /* These concern only an AMD GPU, or ROCm's own libraries. */
    {"--offload-arch", WITH_VALUE, IGNORED, 0},
    {"--@(offload|no-offload|amdgpu|cuda-gpu|gpu|hip|hipcc|rocm)-*", ALONE, IGNORED, 0},
    {"-f?(no-)@(gpu|hip|cuda|offload)-*", ALONE, IGNORED, 0},
    {"-m?(no-)@(cumode|xnack|sram-ecc|tgsplit|unsafe-fp-atomics)", ALONE, IGNORED, 0},
    {"-m@(?(no-)amdgpu-*|code-object-*|printf-kind=*)", ALONE, IGNORED, 0},
    {"@(-nogpu@(lib|inc)|-parallel-jobs=*|-Rpass*|?(-)-save-temps*)", ALONE, IGNORED, 0},
    {"-l@(amdhip64|hip_hcc)", ALONE, IGNORED, 0},
    {"-mllvm", WITH_VALUE, IGNORED, 0},
    {"-Xarch_device", WITH_VALUE, IGNORED, 0},
    {"-Xoffload-linker", WITH_VALUE, IGNORED, 0},
    {"-Xarch_host", ALONE, IGNORED, 0},

    {"-o", WITH_VALUE, OUTPUT, 0},
    {"-x", WITH_VALUE, LANGUAGE, 0},
    {"?(-)-std=@(c|gnu)++@(98|03|0x|11|1y|14)", ALONE, CPP17, 0},
    {"@(-c|-S|-fsyntax-only)", ALONE, LINKER, STOPS_BEFORE_LINKING},
    {"-@(E|M|MM)", ALONE, PREPROCESSOR, STOPS_AFTER_PREPROCESSING},
    {"-O*", ALONE, OPTIMIZATION, 0},
    {"-g*", ALONE, COMMON, SETS_DEBUG_INFO},

    {"-M?(M)D", ALONE, PREPROCESSOR, WRITES_DEPENDENCIES},
    {"-MF", WITH_VALUE, PREPROCESSOR, NAMES_DEPENDENCY_FILE},
    {"-M[TQ]", WITH_VALUE, PREPROCESSOR, NAMES_DEPENDENCY_TARGET},
    {"-@(MP|MG|H|Wp,*|nostdinc*)", ALONE, PREPROCESSOR, 0},
    {"-[IDU]", WITH_VALUE, PREPROCESSOR, 0},
    {"-i@(nclude|macros|system|quote|dirafter|sysroot)", WITH_VALUE, PREPROCESSOR, 0},
    {"-Xpreprocessor", WITH_VALUE, PREPROCESSOR, 0},

    {"-[lLTuz]", WITH_VALUE, LINKER, 0},
    {"-Xlinker", WITH_VALUE, LINKER, 0},
    {"-@(Wl,*|shared*|static*|rdynamic|?(no-)pie|s|fuse-ld=*)", ALONE, LINKER, 0},

    {"@(-B|-Xclang|-Xassembler|-target|--param|--sysroot)", WITH_VALUE, COMMON, 0},
    {"*", ALONE, COMMON, 0},
};

static const struct {
    const char *files;
    const char *x_values;
    source_language language;
} languages[] = {
    {"*.@(hip|cu|cpp|cc|cxx|c++|C)", "@(hip|cu|cuda|c++)", {"c++", "c++-cpp-output", true}},
    {"*.c", "c", {"c", "cpp-output", false}},
    {"*.S", "assembler-with-cpp", {"assembler-with-cpp", "assembler", false}},
};

static bool matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

static const option_rule *find_rule(const char *word)
{
    const option_rule *rule = option_rules;
    while (!matches(rule->form == ALONE ? rule->pattern : text_of("%s*", rule->pattern), word))
        rule++;
    return rule;
}

/* `chosen` is the value of the last -x. Returns NULL for a file that is not source. */
static const source_language *find_language(const char *path, const char *chosen)
{
    /* As in hipcc, an object file stays one even after `-x hip`. */
    if (matches("@(*.@(o|a|so|so.*)|@*)", path))
        return NULL;
    const bool by_suffix = strcmp(chosen, "none") == 0;
    for (size_t i = 0; i < NFP_COUNT_OF(languages); i++)
        if (by_suffix ? matches(languages[i].files, path) : matches(languages[i].x_values, chosen))
            return &languages[i].language;
    if (!by_suffix)
        give_up("-x %s: expected hip, c++, c or none", chosen);
    return NULL;
}

static void add_file(build_request *request, const char *path, const char *chosen_language)
{
    const source_language *language = find_language(path, chosen_language);
    add_word(&request->inputs, text_of("-x%s", language ? language->preprocessed : "none"));
    const source_file file = {path, language, request->inputs.count};
    if (language) {
        request->sources = make_room(request->sources, request->source_count, sizeof file);
        request->sources[request->source_count++] = file;
    }
    add_word(&request->inputs, path);
    request->has_files = true;
}

build_request parse_arguments(char **arguments)
{
    build_request request = {0};
    const char *language = "none";
    while (*arguments) {
        const char *word = *arguments;
        if (word[0] != '-' || word[1] == '\0') {
            add_file(&request, *arguments++, language);
            continue;
        }
        const option_rule *rule = find_rule(word);
        const bool has_next = rule->form == WITH_VALUE && matches(rule->pattern, word);
        if (has_next && !arguments[1])
            give_up("%s needs a value", word);
        const word_list option = {(const char **)arguments, has_next ? 2 : 1};
        const char *value = has_next ? arguments[1] : word + strlen("-o");
        arguments += option.count;

        request.traits |= rule->traits;
        switch (rule->use) {
        case IGNORED:
            break;
        case COMMON:
            add_words(&request.common, &option);
            break;
        case PREPROCESSOR:
            add_words(&request.preprocessor, &option);
            break;
        case LINKER:
            add_words(&request.inputs, &option);
            break;
        case OPTIMIZATION:
            request.optimization = word;
            break;
        case OUTPUT:
            request.output = value;
            break;
        case LANGUAGE:
            language = value;
            break;
        case WAVE_SIZE:
            ADD_WORDS(&request.preprocessor, "-U__AMDGCN_WAVEFRONT_SIZE__",
                      text_of("-D__AMDGCN_WAVEFRONT_SIZE__=%d", strstr(word, "no-") ? 32 : 64));
            break;
        case CPP17: /* Launches need it. */
            add_word(&request.common, strstr(word, "gnu") ? "-std=gnu++17" : "-std=c++17");
            break;
        }
    }
    if (!request.optimization)
        request.optimization = request.traits & SETS_DEBUG_INFO ? "-O0" : "-O2";
    return request;
}
