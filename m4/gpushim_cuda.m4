dnl GPUSHIM_CUDA: find the headers of CUDA 12 or later (required) and nvcc (optional).
dnl Substitutes CUDA_CPPFLAGS, CUDA_DIR and NVCC, and defines the conditional HAVE_NVCC.
AC_DEFUN([GPUSHIM_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda=DIR], [CUDA Toolkit, or any folder with include/cuda.h])])
AC_ARG_VAR([NVCC], [CUDA compiler for the .cu examples and tests; "no" leaves them out])

gpushim_has_cuda_12 () {
  cuda_version=`sed -n 's/^.define CUDA_VERSION  *//p' "$[]1/include/cuda.h" 2>/dev/null`
  test "${cuda_version:-0}" -ge 12000
}

AC_MSG_CHECKING([for the CUDA headers])
AS_CASE([$with_cuda],
  [no], [AC_MSG_ERROR([gpushim cannot be built without the CUDA headers])],
  [""|yes], [
    with_cuda=
    cuda_nvcc=`command -v nvcc`
    for dir in "$CUDA_HOME" "$CUDA_PATH" "${cuda_nvcc%/bin/nvcc}" /usr/local/cuda /opt/cuda /usr; do
      if test -n "$dir" && gpushim_has_cuda_12 "$dir"; then with_cuda=$dir; break; fi
    done
    test -n "$with_cuda" ||
      AC_MSG_ERROR([found no cuda.h of CUDA 12 or later: give --with-cuda=DIR, or let ./bootstrap fetch the headers])],
  [test -f "$with_cuda/include/cuda.h" || AC_MSG_ERROR([$with_cuda/include/cuda.h does not exist])
   gpushim_has_cuda_12 "$with_cuda" ||
     AC_MSG_ERROR([$with_cuda/include/cuda.h is not of CUDA 12 or later, which the build needs even for CUDA 11.8 programs])])
with_cuda=`cd "$with_cuda" && pwd`
AC_MSG_RESULT([$with_cuda/include])

dnl Naming /usr/include again would upset the compiler's own search order.
AS_IF([test "$with_cuda" != /usr], [CUDA_CPPFLAGS="-isystem $with_cuda/include"])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_DIR], [$with_cuda])

AS_IF([test "$NVCC" != no], [AC_PATH_PROG([NVCC], [nvcc], [no], [$with_cuda/bin])])
AM_CONDITIONAL([HAVE_NVCC], [test "$NVCC" != no])
])
