/* Graphs: captured work, replayed on one stream in the order of its capture.
 * An executable graph is a copy of the same structure. */
#include "driver.h"

struct CUgraph_st {
    struct work *items;
};

CUresult graph_create(CUgraph *out)
{
    return ANSWER(out, zeroed(sizeof(struct CUgraph_st)));
}

void graph_append(CUgraph graph, const struct work *work)
{
    struct work *copy = work_copy(work);
    DL_APPEND(graph->items, copy);
}

CUresult graph_destroy(CUgraph graph)
{
    struct work *work, *following;
    if (!graph)
        return CUDA_ERROR_INVALID_VALUE;
    DL_FOREACH_SAFE(graph->items, work, following)
        work_destroy(work);
    free(graph);
    return CUDA_SUCCESS;
}

CUresult graph_instantiate(CUgraphExec *out, CUgraph graph)
{
    struct work *work;
    if (!out || !graph)
        return CUDA_ERROR_INVALID_VALUE;
    CUgraph copy = zeroed(sizeof *copy);
    DL_FOREACH(graph->items, work)
        graph_append(copy, work);
    *out = (CUgraphExec)copy;
    return CUDA_SUCCESS;
}

CUresult graph_launch(CUgraphExec executable, CUstream stream)
{
    struct work *work;
    if (!executable)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(launch_admit(&stream));
    if (stream->capture)
        return capture_spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    DL_FOREACH(((CUgraph)executable)->items, work)
        work_submit(stream, work);
    return CUDA_SUCCESS;
}
