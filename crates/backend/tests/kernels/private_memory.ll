; Private arrays that are indexed at run time, hold truth values, and are set and moved as blocks.

declare i32 @gridlift.group.id(i32)
declare i32 @gridlift.local.id(i32)

define void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) "gridlift-kernel"="32" {
  %words = alloca [8 x i64], align 16
  %flags = alloca [8 x i1]
  call void @llvm.lifetime.start(ptr %flags)
  %group = call i32 @gridlift.group.id(i32 0)
  %local = call i32 @gridlift.local.id(i32 0)
  %from = getelementptr [32 x [8 x i64]], ptr addrspace(1) %in, i32 %group, i32 %local
  call void @llvm.memcpy(ptr %words, ptr addrspace(1) %from, i64 64, i1 false)
  call void @llvm.memset(ptr %flags, i8 0, i64 8, i1 false)
  %word = load i64, ptr %words
  %index = and i64 %word, 7
  %shifted = getelementptr i8, ptr %words, i64 %index
  call void @llvm.memmove(ptr %shifted, ptr %words, i64 40, i1 false)
  %negative = icmp slt i64 %word, 0
  %flag.at = getelementptr i1, ptr %flags, i64 %index
  store i1 %negative, ptr %flag.at
  %other = and i32 %local, 7
  %other.at = getelementptr i1, ptr %flags, i32 %other
  %flag = load i1, ptr %other.at
  %mark = sext i1 %flag to i64
  %word.at = getelementptr i64, ptr %words, i64 %index
  store i64 %mark, ptr %word.at
  %to = getelementptr [32 x [8 x i64]], ptr addrspace(1) %out, i32 %group, i32 %local
  call void @llvm.memcpy(ptr addrspace(1) %to, ptr %words, i64 64, i1 false)
  call void @llvm.lifetime.end(ptr %flags)
  ret void
}
