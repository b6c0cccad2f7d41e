; Pointers that are selected, swapped in a loop, compared, and read as several types.

declare i32 @gridlift.group.id(i32)
declare i32 @gridlift.local.id(i32)

define void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) "gridlift-kernel"="64" {
entry:
  %group = call i32 @gridlift.group.id(i32 0)
  %local = call i32 @gridlift.local.id(i32 0)
  %first = getelementptr [64 x i64], ptr addrspace(1) %in, i32 %group, i32 %local
  %second = getelementptr i8, ptr addrspace(1) %first, i64 4096
  %word = load i64, ptr addrspace(1) %first
  %odd = trunc i64 %word to i1
  %start = select i1 %odd, ptr addrspace(1) %first, ptr addrspace(1) %second
  %steps = and i64 %word, 14
  br label %step
step:
  %p = phi ptr addrspace(1) [ %start, %entry ], [ %q, %next ]
  %q = phi ptr addrspace(1) [ %in, %entry ], [ %further, %next ]
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %sum = phi i64 [ 0, %entry ], [ %total, %next ]
  %kind = trunc i64 %i to i2
  switch i2 %kind, label %next [ i2 0, label %byte
                                 i2 1, label %pair
                                 i2 -2, label %next ]
byte:
  %small = load i8, ptr addrspace(1) %p
  %small.wide = sext i8 %small to i64
  br label %next
pair:
  %both = load <2 x i32>, ptr addrspace(1) %p, align 8
  %high = extractelement <2 x i32> %both, i32 1
  %high.wide = zext i32 %high to i64
  br label %next
next:
  %term = phi i64 [ %small.wide, %byte ], [ %high.wide, %pair ], [ 5, %step ], [ 5, %step ]
  %before = icmp ult ptr addrspace(1) %p, %q
  %factor = select i1 %before, i64 3, i64 7
  %scaled = mul i64 %sum, %factor
  %total = add i64 %scaled, %term
  %further = getelementptr i64, ptr addrspace(1) %p, i64 1
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i, %steps
  br i1 %more, label %step, label %done
done:
  %to = getelementptr [64 x i64], ptr addrspace(1) %out, i32 %group, i32 %local
  store i64 %total, ptr addrspace(1) %to
  ret void
}
