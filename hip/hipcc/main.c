/* narrowfp-hipcc: takes hipcc's arguments and builds for the CPU.
 *
 * Each source is preprocessed into a scratch folder and rewritten there as plain C++. One more run
 * of the compiler then does what was asked, with those files in place of the sources. */
#include "arguments.h"
#include "process.h"
#include "rewrite.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: narrowfp-hipcc [OPTION...] FILE...\n"
    "\n"
    "Builds HIP programs that run on the CPU. It takes hipcc's arguments: options that\n"
    "concern only an AMD GPU are ignored, and the rest go to the C++ compiler.\n"
    "With neither -O nor -g it optimises; with -g alone it does not.\n"
    "\n"
    "Environment:\n"
    "  NARROWFP_CXX    the compiler: g++ 12, clang++ 16 or later (default: c++)\n"
    "  HIPCC_VERBOSE   if set, show each command\n"
    "Run a program with NARROWFP_WAVE_SIZE=32 for waves of 32 lanes, not 64. If it needs\n"
    "warpSize as a constant, build with -mwavefrontsize64 or -mno-wavefrontsize64.\n"
    "\n"
    "Examples:\n"
    "  narrowfp-hipcc saxpy.hip -o saxpy\n"
    "  narrowfp-hipcc -g saxpy.hip -o saxpy && narrowfp-gdb ./saxpy\n"
    "  narrowfp-hipcc -g -fsanitize=thread reduce.hip -o reduce   # finds a missing barrier\n"
    "  make HIPCXX=narrowfp-hipcc\n";

/* Returns the folder that holds this program's bin/, and so our include/ and lib/. */
static const char *find_prefix(void)
{
    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        give_up("cannot find this program's folder: /proc/self/exe: %s", strerror(errno));
    return dirname(dirname(program));
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *with_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(file_name(path), '.');
    return text_of("%.*s.%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, suffix);
}

/* The compiler and the options of every step. Ours come first, so the user's override them. */
static word_list start_command(const build_request *request)
{
    const char *compiler = getenv("NARROWFP_CXX");
    word_list command = {0};
    add_word(&command, compiler && *compiler ? compiler : "c++");
    /* Sums must not depend on the processor; kernels cast pointers freely; a large frame must not
     * leap over the guard page of a lane's stack; g++ does not know `#pragma unroll`. */
    ADD_WORDS(&command, "-ffp-contract=off", "-fno-strict-aliasing", "-fstack-clash-protection",
              "-Wno-unknown-pragmas", "-Wno-psabi", "-pthread");
    add_word(&command, request->optimization);
    if (!(request->traits & SETS_DEBUG_INFO))
        add_word(&command, "-g1"); /* A report of a mistake names the line. */
    if (*NFP_LIBRARY_SANITIZERS)
        add_word(&command, "-fsanitize=" NFP_LIBRARY_SANITIZERS);
    add_words(&command, &request->common);
    return command;
}

static word_list preprocess_command(const build_request *request, const source_file *source)
{
    const char *headers = text_of("%s/share/narrowfp/include", find_prefix());
    word_list command = start_command(request);
    ADD_WORDS(&command, "-isystem", headers, "-isystem", text_of("%s/include", find_prefix()),
              "-D__HIP_PLATFORM_AMD__=1", "-D__NARROWFP__=1");
    if (source->language->is_hip)
        ADD_WORDS(&command, "-D__HIPCC__=1", "-D__HIP__=1", "-include",
                  text_of("%s/hip/detail/keywords.h", headers));
    add_words(&command, &request->preprocessor);
    ADD_WORDS(&command, "-E", "-x", source->language->name, source->path);
    return command;
}

/* Left alone, the compiler would name both the file and its target after our scratch file. */
static void name_dependencies(word_list *command, const build_request *request, const char *source)
{
    const char *target = request->output ? request->output : with_suffix(file_name(source), "o");
    if (!(request->traits & NAMES_DEPENDENCY_FILE))
        ADD_WORDS(command, "-MF", with_suffix(target, "d"));
    if (!(request->traits & NAMES_DEPENDENCY_TARGET))
        ADD_WORDS(command, "-MQ", target);
}

static const char *rewrite_file(const char *path, bool is_optimized)
{
    char *source = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&source, &capacity, '\0', file) < 0 || !freopen(path, "w", file))
        give_up("%s: %s", path, strerror(errno));
    const char *hidden = rewrite_hip(file, source, is_optimized);
    if (ferror(file) || fclose(file) != 0)
        give_up("%s: %s", path, strerror(errno));
    free(source);
    return hidden;
}

/* Puts a scratch file in the place of `source`, with the same name for `-c` with no `-o`. Returns
 * as rewrite_hip does. */
static const char *translate(build_request *request, const source_file *source)
{
    const char *path = text_of("%s/%s", scratch_folder(), file_name(source->path));
    word_list command = preprocess_command(request, source);
    ADD_WORDS(&command, "-o", path);
    if (request->traits & WRITES_DEPENDENCIES)
        name_dependencies(&command, request, source->path);
    run(command);
    request->inputs.words[source->position] = path;
    const bool is_optimized = strcmp(request->optimization, "-O0") != 0;
    return source->language->is_hip ? rewrite_file(path, is_optimized) : NULL;
}

static void translate_sources(build_request *request)
{
    const char *hidden = NULL;
    for (size_t i = 0; i < request->source_count && !hidden; i++)
        hidden = translate(request, &request->sources[i]);
    if (!hidden)
        return;
    fprintf(stderr,
            "%s: note: building with -O0, to follow diverged lanes into this function object; "
            "the _sync forms of shuffles and votes do not need that\n",
            hidden);
    request->optimization = "-O0";
    translate_sources(request);
}

static void run_with_output(word_list command, const char *output)
{
    if (output)
        ADD_WORDS(&command, "-o", output);
    run(command);
}

/* The compiler sees only scratch files, so it cannot make this check itself. */
static void protect_sources(const build_request *request)
{
    const char *output = request->output ? realpath(request->output, NULL) : NULL;
    for (size_t i = 0; output && i < request->source_count; i++) {
        const char *source = realpath(request->sources[i].path, NULL);
        if (source && strcmp(source, output) == 0 && strcmp(source, "/dev/null") != 0)
            give_up("-o %s would overwrite a source file", request->output);
    }
}

static void add_link_inputs(word_list *command, const build_request *request)
{
    /* HIP finds device code in an archive wherever it stands on the command line. */
    const bool is_grouped = request->traits & LINKS_DEVICE_CODE;
    if (is_grouped)
        add_word(command, "-Wl,--start-group");
    add_words(command, &request->inputs);
    if (is_grouped)
        add_word(command, "-Wl,--end-group");
    const char *libraries = text_of("%s/lib", find_prefix());
    ADD_WORDS(command, "-L", libraries, "-Xlinker", "-rpath", "-Xlinker", libraries,
              "-lnarrowfp-hip", "-lnarrowfp-simt", "-lnarrowfp");
}

static void compile_and_link(build_request *request)
{
    translate_sources(request);
    word_list command = start_command(request);
    if (request->has_files && !(request->traits & STOPS_BEFORE_LINKING))
        add_link_inputs(&command, request);
    else
        add_words(&command, &request->inputs);
    run_with_output(command, request->output);
}

/* Puts an object file in the place of a translated source. */
static void compile_in_place(build_request *request, const source_file *source)
{
    const char **input = &request->inputs.words[source->position];
    word_list command = start_command(request);
    ADD_WORDS(&command, "-c", "-x", source->language->preprocessed, *input);
    *input = with_suffix(*input, "o");
    run_with_output(command, *input);
}

/* --emit-static-lib */
static void make_archive(build_request *request)
{
    if (!request->output)
        give_up("--emit-static-lib needs -o");
    translate_sources(request);
    for (size_t i = 0; i < request->source_count; i++)
        compile_in_place(request, &request->sources[i]);
    word_list command = {0};
    ADD_WORDS(&command, "ar", "rcs", request->output);
    for (size_t i = 0; i < request->inputs.count; i++)
        if (request->inputs.words[i][0] != '-')
            add_word(&command, request->inputs.words[i]);
    remove(request->output);
    run(command);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        give_up("no input files; try --help");
    build_request request = parse_arguments(argv + 1);
    if (request.traits & ASKS_FOR_HELP) {
        fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    if (request.traits & ASKS_FOR_VERSION) {
        puts("narrowfp-hipcc " NFP_VERSION);
        fflush(stdout);
    }
    protect_sources(&request);
    if (request.traits & MAKES_ARCHIVE)
        make_archive(&request);
    else if (request.traits & STOPS_AFTER_PREPROCESSING && request.source_count > 0)
        for (size_t i = 0; i < request.source_count; i++)
            run_with_output(preprocess_command(&request, &request.sources[i]), request.output);
    else
        compile_and_link(&request);
    return EXIT_SUCCESS;
}
