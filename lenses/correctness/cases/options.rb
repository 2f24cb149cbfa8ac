def options(user)
  return {} if user.role == user.role # expect: self-comparison
  respond { render :a, layout: 1 if user; render :b, layout: 2 } # harmless: duplicate-key
  respond {
    render page: 1, layout: 1 if user
    render page: 2, layout: 2 # harmless: duplicate-key
  }
  run(<<~SQL)
    it's a == a
  SQL
  { colour: "red", size: 1, colour: "blue" } # expect: duplicate-key
end
