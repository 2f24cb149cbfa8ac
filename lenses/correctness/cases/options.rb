def options(user)
  return {} if user.role == user.role # expect: self-comparison
  run(<<~SQL)
    it's a == a
  SQL
  { colour: "red", size: 1, colour: "blue" } # expect: duplicate-key
end
