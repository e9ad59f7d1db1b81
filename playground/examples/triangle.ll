; Scalar evolution finds a closed form for each value in a loop,
; and counts the iterations. Try another step for %j.

define i64 @triangle(ptr %pixels, i64 %rows) {
entry:
  %any = icmp sgt i64 %rows, 0
  br i1 %any, label %row, label %exit

row:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %latch ]
  %start = mul nsw i64 %i, 640
  br label %column

column:
  %j = phi i64 [ 0, %row ], [ %j.next, %column ]
  %index = add nsw i64 %start, %j
  %address = getelementptr inbounds i32, ptr %pixels, i64 %index
  store i32 0, ptr %address
  %j.next = add nsw i64 %j, 4
  %more = icmp slt i64 %j.next, 640
  br i1 %more, label %column, label %latch

latch:
  %sum.next = add i64 %sum, %i
  %i.next = add nsw i64 %i, 1
  %again = icmp slt i64 %i.next, %rows
  br i1 %again, label %row, label %exit

exit:
  %total = phi i64 [ 0, %entry ], [ %sum.next, %latch ]
  ret i64 %total
}
