! usage: unsent 0|1    With 1, each subroutine has one bug.
program unsent
  implicit none
  integer, parameter :: n = 64
  type :: model
    real :: step
    real :: place(n)
    integer :: rounds
  end type
  type(model), save :: state
  character :: bug

  call get_command_argument(1, bug)
  call component(state, bug == '1')
  call read_then_overwritten(bug == '1')
  call unread_or_overwritten(state)
  if (bug == '1') call lost_total()
  call scratch()
contains
  subroutine component(state, faulty)
    type(model) :: state
    logical :: faulty
    integer :: i
    state%step = 1
    state%place = 0
    !$omp target data map(state)
    state%step = 0
    !$omp target update to(state) if(.not. faulty)
    !$omp target ! stale-mapping in component
    do i = 1, n
      state%place(i) = i + state%step ! stale-mapping in component
    end do
    !$omp end target
    !$omp end target data
  end subroutine

  subroutine read_then_overwritten(faulty)
    logical :: faulty
    real(8) :: a(n)
    integer :: i
    a = 1
    !$omp target data map(a)
    a(50) = 3
    !$omp target update to(a) if(.not. faulty)
    !$omp target teams distribute parallel do ! stale-mapping in read_then_overwritten
    do i = 1, n
      a(i) = a(i) * 2.1d0 ! stale-mapping in read_then_overwritten
    end do
    !$omp end target data
  end subroutine

  ! The host's changes are not sent, and the region does not need them.
  subroutine unread_or_overwritten(state)
    type(model) :: state
    integer :: i
    !$omp target data map(state)
    state%rounds = state%rounds + 1
    state%place(5) = 0
    !$omp target
    do i = 1, n
      state%place(i) = 0
      state%place(i) = state%place(i) * state%step
    end do
    !$omp end target
    !$omp end target data
  end subroutine

  subroutine lost_total()
    real :: total
    integer :: i
    total = 0
    !$omp target
    do i = 1, n
      total = total + i ! stale-mapping in lost_total
    end do
    !$omp end target
    print *, total ! stale-mapping in lost_total
  end subroutine

  subroutine scratch()
    real :: a(n), factor, total, twice
    integer :: i
    factor = 2
    total = 0
    !$omp target teams distribute parallel do map(from: a) reduction(+: total) private(twice)
    do i = 1, n
      twice = i * factor
      a(i) = twice
      total = total + twice
    end do
    !$omp target map(a)
    !$omp parallel do
    do i = 1, n
      a(i) = a(i) * factor
    end do
    !$omp end target
    print '(2F8.1)', total, factor
  end subroutine
end program
