! usage: fortran [CASE]    Each case has one mapping bug, which shared memory hides.
program regions
  implicit none
  integer, parameter :: n = 8
  integer :: i
  real :: a(n), grid(2, 3), scaled, total
  real, allocatable :: b(:)
  character(len=20) :: bug

  call get_command_argument(1, bug)
  allocate(b(n))
  a = [(i, i = 1, n)]
  grid = reshape([(i, i = 1, 6)], [2, 3])

  !$omp target data map(to: a) ! @data
  if (bug == 'no_update_to') a(2) = 100
  !$omp target teams distribute parallel do map(from: b) map(to: a, grid) private(scaled) ! @loop
  do i = 1, n
    scaled = a(i) * grid(2, 1) ! @scale
    b(i) = scaled ! @store
  end do
  !$omp end target data

  !$omp target enter data map(to: b) ! @enter
  !$omp target map(tofrom: b) ! @single
  b(1) = b(2) + 1 ! @first
  b(2) = 0 ! @second
  !$omp end target
  !$omp target update from(b) if(bug /= 'no_update_from')
  total = b(1) ! @read
  !$omp target exit data map(release: b) if(bug /= 'never_unmapped')
  print '(F0.1)', total
end program
