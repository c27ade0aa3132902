#include "shim.h"

#include <benchmark/benchmark.h>
#include <cstdarg>
#include <cstdio>

struct bench_state {
    benchmark::State &run;
};

void bench_add(bench_function *function, const void *argument, const char *name, ...)
{
    char text[256];
    va_list values;
    va_start(values, name);
    std::vsnprintf(text, sizeof text, name, values);
    va_end(values);

    auto body = [=](benchmark::State &run) {
        bench_state state{run};
        function(&state, argument);
    };
    benchmark::RegisterBenchmark(text, body)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

bool bench_running(bench_state *state)
{
    return state->run.KeepRunning();
}

void bench_report_work(bench_state *state, int64_t elements, int64_t bytes)
{
    state->run.counters["elements"] = benchmark::Counter(
        static_cast<double>(elements), benchmark::Counter::kIsIterationInvariantRate);
    state->run.SetBytesProcessed(state->run.iterations() * bytes);
}

void bench_report(bench_state *state, const char *name, double value)
{
    state->run.counters[name] = value;
}

BENCHMARK_MAIN();
