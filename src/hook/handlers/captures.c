/* Hooks of the calls that begin or end a stream capture. */
#include "hook/handlers.h"

static CUresult begun(enum call_id call, CUstream stream, CUresult result)
{
    pool_capture_begun(call_stream(call, stream), result);
    return noted(result);
}

CUresult on_begin_capture(enum call_id call, CUstream stream)
{
    pool_capture_beginning();
    return begun(call, stream, NEXT(StreamBeginCapture, call)(stream));
}

CUresult on_begin_capture_v2(enum call_id call, CUstream stream, CUstreamCaptureMode mode)
{
    pool_capture_beginning();
    return begun(call, stream, NEXT(StreamBeginCapture_v2, call)(stream, mode));
}

CUresult on_begin_capture_to_graph(enum call_id call, CUstream stream, CUgraph graph,
                                   const CUgraphNode *after, const struct CUgraphEdgeData_st *edges,
                                   size_t count, CUstreamCaptureMode mode)
{
    StreamBeginCaptureToGraph_call *next = NEXT(StreamBeginCaptureToGraph, call);

    pool_capture_beginning();
    return begun(call, stream, next(stream, graph, after, edges, count, mode));
}

CUresult on_begin_recapture(enum call_id call, CUstream stream, CUstreamCaptureMode mode,
                            CUgraph graph, recapture_callback callback, void *data)
{
    StreamBeginRecaptureToGraph_call *next = NEXT(StreamBeginRecaptureToGraph, call);

    pool_capture_beginning();
    return begun(call, stream, next(stream, mode, graph, callback, data));
}

CUresult on_end_capture(enum call_id call, CUstream stream, CUgraph *graph)
{
    CUresult result = NEXT(StreamEndCapture, call)(stream, graph);

    pool_capture_ended(call_stream(call, stream), result);
    return noted(result);
}
