#include "tests/sim/driver/array.h"

#include "tests/sim/driver/stream.h"

struct object_kind arrays = {.size = sizeof(struct CUarray_st)};
struct object_kind mipmaps = {.size = sizeof(struct CUarray_st)};

static unsigned channel_bytes(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

size_t array_element_bytes(CUarray array)
{
    return (size_t)array->shape.NumChannels * channel_bytes(array->shape.Format);
}

static size_t halved(size_t extent, unsigned times)
{
    return extent >> times ? extent >> times : extent != 0;
}

static CUDA_ARRAY3D_DESCRIPTOR level_shape(CUDA_ARRAY3D_DESCRIPTOR shape, unsigned level)
{
    shape.Width = halved(shape.Width, level);
    shape.Height = halved(shape.Height, level);
    if (!(shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)))
        shape.Depth = halved(shape.Depth, level);
    return shape;
}

static CUresult create(struct object_kind *kind, CUarray *created,
                       const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    CUcontext context;
    TRY(context_current(&context));
    TRY(capture_check_unsafe_call());
    REQUIRE(created && shape && shape->Width && channel_bytes(shape->Format), INVALID_VALUE);
    REQUIRE(shape->NumChannels == 1 || shape->NumChannels == 2 || shape->NumChannels == 4,
            INVALID_VALUE);
    uint64_t bytes = 0;
    unsigned made = 0;
    for (bool last = false;
         !last;) { /* The count of levels is clamped to what the extents allow. */
        CUDA_ARRAY3D_DESCRIPTOR level = level_shape(*shape, made++);
        bytes += level.Width * (level.Height ? level.Height : 1) * (level.Depth ? level.Depth : 1) *
                 level.NumChannels * channel_bytes(level.Format);
        CUDA_ARRAY3D_DESCRIPTOR next = level_shape(*shape, made);
        last = made >= levels || (next.Width == level.Width && next.Height == level.Height &&
                                  next.Depth == level.Depth);
    }
    bool backed = !(shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING));
    if (backed)
        TRY(memory_take(context->device, bytes));
    CUarray array = *created = object_new(kind);
    array->context = context;
    array->shape = *shape;
    array->levels = made;
    array->bytes = bytes;
    array->site = backed ? ledger_add(&context->device->space, this_thread.label, bytes) : NULL;
    return CUDA_SUCCESS;
}

static void delete_array(CUarray array)
{
    tiles_end_array(array);
    if (array->site) {
        ledger_remove(array->site, array->bytes);
        memory_give_back(array->context->device, array->bytes);
    }
    FOR_EACH (CUarray, level, &arrays)
        if (level->mipmap == array)
            object_delete(level);
    object_delete(array);
}

static CUresult destroy(const struct object_kind *kind, CUarray array)
{
    REQUIRE(object_is(array, kind) && !array->mipmap, INVALID_HANDLE);
    delete_array(array);
    return CUDA_SUCCESS;
}

void arrays_end_context(CUcontext context)
{
    FOR_EACH (CUarray, array, &mipmaps)
        if (array->context == context)
            delete_array(array);
    FOR_EACH (CUarray, array, &arrays)
        if (array->context == context)
            delete_array(array);
}

static CUresult get_requirements(const struct object_kind *kind, CUarray array,
                                 CUDA_ARRAY_MEMORY_REQUIREMENTS *requirements, CUdevice ordinal)
{
    struct device *device;
    TRY(device_at(ordinal, &device));
    REQUIRE(requirements && object_is(array, kind), INVALID_VALUE);
    REQUIRE(array->shape.Flags & CUDA_ARRAY3D_DEFERRED_MAPPING, INVALID_VALUE);
    *requirements = (CUDA_ARRAY_MEMORY_REQUIREMENTS){.size = array->bytes, .alignment = 64 << 10};
    return CUDA_SUCCESS;
}

EXPORT(cuArray3DCreate_v2, (CUarray * array, const CUDA_ARRAY3D_DESCRIPTOR *shape),
       create(&arrays, array, shape, 1))
EXPORT(cuMipmappedArrayCreate,
       (CUmipmappedArray * mipmap, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels),
       create(&mipmaps, (CUarray *)mipmap, shape, levels))
EXPORT(cuArrayDestroy, (CUarray array), destroy(&arrays, array))
EXPORT(cuMipmappedArrayDestroy, (CUmipmappedArray mipmap), destroy(&mipmaps, (CUarray)mipmap))
EXPORT(cuArrayGetMemoryRequirements,
       (CUDA_ARRAY_MEMORY_REQUIREMENTS * requirements, CUarray array, CUdevice device),
       get_requirements(&arrays, array, requirements, device))
EXPORT(cuMipmappedArrayGetMemoryRequirements,
       (CUDA_ARRAY_MEMORY_REQUIREMENTS * requirements, CUmipmappedArray mipmap, CUdevice device),
       get_requirements(&mipmaps, (CUarray)mipmap, requirements, device))

CUresult cuArrayCreate_v2(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *flat)
{
    ENTER();
    REQUIRE(flat, INVALID_VALUE);
    CUDA_ARRAY3D_DESCRIPTOR shape = {flat->Width,  flat->Height,      0,
                                     flat->Format, flat->NumChannels, 0};
    return create(&arrays, array, &shape, 1);
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array)
{
    ENTER();
    REQUIRE(shape && object_is(array, &arrays), INVALID_HANDLE);
    *shape = array->shape;
    return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayGetLevel(CUarray *level, CUmipmappedArray handle, unsigned index)
{
    ENTER();
    CUarray mipmap = (CUarray)handle;
    REQUIRE(object_is(mipmap, &mipmaps), INVALID_HANDLE);
    REQUIRE(level && index < mipmap->levels, INVALID_VALUE);
    *level = object_new(&arrays);
    (*level)->context = mipmap->context;
    (*level)->shape = level_shape(mipmap->shape, index);
    (*level)->mipmap = mipmap;
    return CUDA_SUCCESS;
}
