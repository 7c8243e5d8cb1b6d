/* The simulated driver stops the mistakes that the other cases rely on it to stop, and no more. */
#include "../harness.h"

static void touch(CUstream stream, CUdeviceptr address, size_t size, uint64_t owner)
{
    OK(sim->access(stream, address, size, owner));
}

CASE(simulator_stops_unordered_owners, .traits = SIMULATED | ABORTS)
{
    CUdeviceptr block = take(PLAIN, 4096);
    expect_messages("race on 1 bytes", 1, 1);
    touch(work, block, 100, 1);
    touch(new_stream(), block + 99, 100, 2);
}

CASE(simulator_remembers_every_stream_of_an_owner, .traits = SIMULATED | ABORTS)
{
    CUdeviceptr block = take(PLAIN, 4096);
    expect_messages("race on 100 bytes", 1, 1);
    touch(new_stream(), block + 512, 100, 1);
    touch(work, block, 4096, 1);
    touch(work, block, 4096, 2);
}

CASE(simulator_stops_an_unordered_free, .traits = SIMULATED | ABORTS)
{
    CUdeviceptr block = take(ASYNC, 4096);
    OK(cuStreamSynchronize(work));
    expect_messages("a write or free on stream", 1, 1);
    touch(new_stream(), block, 4096, 1);
    give(ASYNC, block);
}

CASE(simulator_stops_a_use_after_free, .traits = SIMULATED | ABORTS)
{
    CUdeviceptr block = take(PLAIN, 4096);
    expect_messages("not inside one allocation", 1, 1);
    give(PLAIN, block);
    touch(work, block, 4096, 1);
}

CASE(simulator_stops_a_destroyed_stream, .traits = SIMULATED | ABORTS)
{
    expect_messages("was destroyed", 1, 1);
    OK(cuStreamDestroy(work));
    cuStreamQuery(work);
}

CASE(simulator_accepts_every_kind_of_order, .traits = SIMULATED)
{
    CUdeviceptr block = take(PLAIN, 4096);
    CUstream other = new_stream(), blocking;
    CUevent event = new_event();
    OK(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));

    struct sim_hold *held = sim->hold(work);
    touch(work, block, 4096, 1);
    OK(cuEventRecord(event, work));
    OK(cuStreamWaitEvent(other, event, 0));
    touch(other, block, 4096, 2);
    EXPECT(cuStreamQuery(other), CUDA_ERROR_NOT_READY);
    sim->release(held);
    OK(cuStreamQuery(other));
    touch(blocking, block, 4096, 3);
    touch(0, block, 4096, 4);
    touch(CU_STREAM_PER_THREAD, block, 4096, 5);
    OK(cuCtxSynchronize());
    touch(work, block, 2048, 6);
    touch(other, block + 2048, 2048, 7);
}

CASE(simulator_fails_the_nth_call, .traits = SIMULATED)
{
    CUevent event = new_event();
    sim->fail("cuEventQuery", 2, CUDA_ERROR_UNKNOWN);
    OK(cuEventQuery(event));
    EXPECT(sim->failed(), NULL);
    EXPECT(cuEventQuery(event), CUDA_ERROR_UNKNOWN);
    OK(cuEventQuery(event));
    EXPECT(sim->count("cuEventQuery"), 3);
    sim->fault(CUDA_ERROR_LAUNCH_FAILED);
    EXPECT(cuEventQuery(event), CUDA_ERROR_LAUNCH_FAILED);
}
